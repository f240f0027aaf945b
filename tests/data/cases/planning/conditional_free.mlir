func.func @net(%x: memref<16x16xf32>, %w: memref<16x16xf32>, %o: memref<16x16xf32>) {
  %z = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %v = memref.load %x[%c0, %c0] : memref<16x16xf32>
  %p = arith.cmpf ogt, %v, %z : f32
  %a = memref.alloc() : memref<16x16xf32>
  %b = memref.alloc() : memref<16x16xf32>
  linalg.fill ins(%z : f32) outs(%a : memref<16x16xf32>)
  linalg.matmul ins(%x, %w : memref<16x16xf32>, memref<16x16xf32>) outs(%a : memref<16x16xf32>)
  linalg.fill ins(%z : f32) outs(%b : memref<16x16xf32>)
  linalg.matmul ins(%w, %x : memref<16x16xf32>, memref<16x16xf32>) outs(%b : memref<16x16xf32>)
  %s = arith.select %p, %a, %b : memref<16x16xf32>
  %t = arith.select %p, %b, %a : memref<16x16xf32>
  %c = memref.alloc() : memref<16x16xf32>
  linalg.fill ins(%z : f32) outs(%c : memref<16x16xf32>)
  linalg.matmul ins(%s, %t : memref<16x16xf32>, memref<16x16xf32>) outs(%c : memref<16x16xf32>)
  memref.dealloc %t : memref<16x16xf32>
  memref.dealloc %s : memref<16x16xf32>
  linalg.fill ins(%z : f32) outs(%o : memref<16x16xf32>)
  linalg.matmul ins(%c, %w : memref<16x16xf32>, memref<16x16xf32>) outs(%o : memref<16x16xf32>)
  memref.dealloc %c : memref<16x16xf32>
  return
}
