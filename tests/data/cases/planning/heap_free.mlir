func.func @net(%x: memref<16x16xf32>, %w: memref<16x16xf32>, %o: memref<16x16xf32>) {
  %z = arith.constant 0.0 : f32
  %a = memref.alloc() : memref<16x16xf32>
  %b = memref.alloc() : memref<16x16xf32>
  %c = memref.alloc() : memref<16x16xf32>
  linalg.fill ins(%z : f32) outs(%a : memref<16x16xf32>)
  linalg.matmul ins(%x, %w : memref<16x16xf32>, memref<16x16xf32>) outs(%a : memref<16x16xf32>)
  linalg.fill ins(%z : f32) outs(%b : memref<16x16xf32>)
  linalg.matmul ins(%a, %w : memref<16x16xf32>, memref<16x16xf32>) outs(%b : memref<16x16xf32>)
  linalg.fill ins(%z : f32) outs(%c : memref<16x16xf32>)
  linalg.matmul ins(%b, %w : memref<16x16xf32>, memref<16x16xf32>) outs(%c : memref<16x16xf32>)
  linalg.fill ins(%z : f32) outs(%o : memref<16x16xf32>)
  linalg.matmul ins(%c, %w : memref<16x16xf32>, memref<16x16xf32>) outs(%o : memref<16x16xf32>)
  memref.dealloc %a : memref<16x16xf32>
  memref.dealloc %b : memref<16x16xf32>
  memref.dealloc %c : memref<16x16xf32>
  return
}
