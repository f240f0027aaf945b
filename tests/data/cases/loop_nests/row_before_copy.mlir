// The copy of the cache can move up, so that the new row is computed in its place.
func.func @net(%x: memref<1x16xf32>, %w: memref<16x16xf32>, %cache: memref<16x16xf32>, %pos: memref<1xi64>) -> memref<16x16xf32> {
  %z = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %c15 = arith.constant 15 : index
  %v = memref.load %pos[%c0] : memref<1xi64>
  %any = arith.index_cast %v : i64 to index
  %k = arith.andi %any, %c15 : index
  %row = memref.alloc() : memref<1x16xf32>
  linalg.fill ins(%z : f32) outs(%row : memref<1x16xf32>)
  linalg.matmul ins(%x, %w : memref<1x16xf32>, memref<16x16xf32>) outs(%row : memref<1x16xf32>)
  %new = memref.alloc() : memref<16x16xf32>
  memref.copy %cache, %new : memref<16x16xf32> to memref<16x16xf32>
  %slot = memref.subview %new[%k, 0] [1, 16] [1, 1] : memref<16x16xf32> to memref<1x16xf32, strided<[16, 1], offset: ?>>
  memref.copy %row, %slot : memref<1x16xf32> to memref<1x16xf32, strided<[16, 1], offset: ?>>
  memref.dealloc %row : memref<1x16xf32>
  return %new : memref<16x16xf32>
}
