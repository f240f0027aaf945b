func.func @net(%x: memref<?x64xf32>, %out: memref<?x64xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?x64xf32>
  %a = memref.alloc(%n) : memref<?x64xf32>
  linalg.exp ins(%x : memref<?x64xf32>) outs(%a : memref<?x64xf32>)
  %b = memref.alloc(%n) : memref<?x64xf32>
  linalg.softmax dimension(1) ins(%a : memref<?x64xf32>) outs(%b : memref<?x64xf32>)
  %c = memref.alloc(%n) : memref<?x64xf32>
  linalg.softmax dimension(1) ins(%b : memref<?x64xf32>) outs(%c : memref<?x64xf32>)
  linalg.exp ins(%c : memref<?x64xf32>) outs(%out : memref<?x64xf32>)
  return
}
