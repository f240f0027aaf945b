// Once the copies are fills, the shared zero need not be live from the top.
func.func @net(%x: memref<32x32xf32>, %w: memref<32x32xf32>, %out: memref<32x32xf32>) {
  %c = arith.constant 0.0 : f32
  %zero = memref.alloc() : memref<32x32xf32>
  linalg.fill ins(%c : f32) outs(%zero : memref<32x32xf32>)
  %a = memref.alloc() : memref<32x32xf32>
  memref.copy %zero, %a : memref<32x32xf32> to memref<32x32xf32>
  linalg.matmul ins(%x, %w : memref<32x32xf32>, memref<32x32xf32>) outs(%a : memref<32x32xf32>)
  %b = memref.alloc() : memref<32x32xf32>
  memref.copy %zero, %b : memref<32x32xf32> to memref<32x32xf32>
  linalg.matmul ins(%a, %w : memref<32x32xf32>, memref<32x32xf32>) outs(%b : memref<32x32xf32>)
  linalg.matmul ins(%b, %w : memref<32x32xf32>, memref<32x32xf32>) outs(%zero : memref<32x32xf32>)
  linalg.matmul ins(%zero, %w : memref<32x32xf32>, memref<32x32xf32>) outs(%out : memref<32x32xf32>)
  return
}
