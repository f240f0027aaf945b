// No argument can overlap the private cache, so it can be updated in place.
memref.global "private" @cache : memref<16x16xf32> = dense<1.0>
func.func @net(%x: memref<1x16xf32>, %w: memref<16x16xf32>, %pos: memref<1xi64>, %o: memref<1x16xf32>) {
  %z = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %c15 = arith.constant 15 : index
  %cache = memref.get_global @cache : memref<16x16xf32>
  %v = memref.load %pos[%c0] : memref<1xi64>
  %any = arith.index_cast %v : i64 to index
  %k = arith.andi %any, %c15 : index
  %new = memref.alloc() : memref<16x16xf32>
  memref.copy %cache, %new : memref<16x16xf32> to memref<16x16xf32>
  %slot = memref.subview %new[%k, 0] [1, 16] [1, 1] : memref<16x16xf32> to memref<1x16xf32, strided<[16, 1], offset: ?>>
  linalg.fill ins(%z : f32) outs(%slot : memref<1x16xf32, strided<[16, 1], offset: ?>>)
  linalg.matmul ins(%x, %w : memref<1x16xf32>, memref<16x16xf32>) outs(%slot : memref<1x16xf32, strided<[16, 1], offset: ?>>)
  linalg.fill ins(%z : f32) outs(%o : memref<1x16xf32>)
  linalg.matmul ins(%x, %new : memref<1x16xf32>, memref<16x16xf32>) outs(%o : memref<1x16xf32>)
  memref.copy %new, %cache : memref<16x16xf32> to memref<16x16xf32>
  memref.dealloc %new : memref<16x16xf32>
  return
}
