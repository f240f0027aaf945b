func.func @f(%x: memref<?x16xf32>, %w: memref<16x16xf32>, %o: memref<?x16xf32>) {
  %z = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?x16xf32>
  %a = memref.alloc(%n) : memref<?x16xf32>
  %b = memref.alloc(%n) : memref<?x16xf32>
  %c = memref.alloc(%n) : memref<?x16xf32>
  %d = memref.alloc(%n) : memref<?x16xf32>
  linalg.fill ins(%z : f32) outs(%a : memref<?x16xf32>)
  linalg.matmul ins(%x, %w : memref<?x16xf32>, memref<16x16xf32>) outs(%a : memref<?x16xf32>)
  linalg.fill ins(%z : f32) outs(%b : memref<?x16xf32>)
  linalg.matmul ins(%a, %w : memref<?x16xf32>, memref<16x16xf32>) outs(%b : memref<?x16xf32>)
  linalg.fill ins(%z : f32) outs(%c : memref<?x16xf32>)
  linalg.matmul ins(%b, %w : memref<?x16xf32>, memref<16x16xf32>) outs(%c : memref<?x16xf32>)
  linalg.fill ins(%z : f32) outs(%d : memref<?x16xf32>)
  linalg.matmul ins(%c, %w : memref<?x16xf32>, memref<16x16xf32>) outs(%d : memref<?x16xf32>)
  linalg.fill ins(%z : f32) outs(%o : memref<?x16xf32>)
  linalg.matmul ins(%d, %w : memref<?x16xf32>, memref<16x16xf32>) outs(%o : memref<?x16xf32>)
  memref.dealloc %a : memref<?x16xf32>
  memref.dealloc %b : memref<?x16xf32>
  memref.dealloc %c : memref<?x16xf32>
  memref.dealloc %d : memref<?x16xf32>
  return
}
func.func @net(%x: memref<16x16xf32>, %w: memref<16x16xf32>, %o: memref<16x16xf32>) {
  %xd = memref.cast %x : memref<16x16xf32> to memref<?x16xf32>
  %od = memref.cast %o : memref<16x16xf32> to memref<?x16xf32>
  call @f(%xd, %w, %od) : (memref<?x16xf32>, memref<16x16xf32>, memref<?x16xf32>) -> ()
  return
}
