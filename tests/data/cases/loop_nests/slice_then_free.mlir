// The slice can be read where it is, if its buffer is freed later.
func.func @net(%x: memref<16x16xf32>, %w: memref<16x16xf32>, %o: memref<8x16xf32>) {
  %z = arith.constant 0.0 : f32
  %a = memref.alloc() : memref<16x16xf32>
  linalg.fill ins(%z : f32) outs(%a : memref<16x16xf32>)
  linalg.matmul ins(%x, %w : memref<16x16xf32>, memref<16x16xf32>) outs(%a : memref<16x16xf32>)
  %s = memref.subview %a[4, 0] [8, 16] [1, 1] : memref<16x16xf32> to memref<8x16xf32, strided<[16, 1], offset: 64>>
  %b = memref.alloc() : memref<8x16xf32>
  memref.copy %s, %b : memref<8x16xf32, strided<[16, 1], offset: 64>> to memref<8x16xf32>
  memref.dealloc %a : memref<16x16xf32>
  linalg.fill ins(%z : f32) outs(%o : memref<8x16xf32>)
  linalg.matmul ins(%b, %w : memref<8x16xf32>, memref<16x16xf32>) outs(%o : memref<8x16xf32>)
  memref.dealloc %b : memref<8x16xf32>
  return
}
