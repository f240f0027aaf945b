func.func @net(%w: memref<64x64xf32>, %h0: memref<8x64xf32>, %out: memref<8x64xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c100 = arith.constant 100 : index
  %zero = arith.constant 0.0 : f32
  %first = memref.alloc() : memref<8x64xf32>
  memref.copy %h0, %first : memref<8x64xf32> to memref<8x64xf32>
  %last = scf.for %t = %c0 to %c100 step %c1 iter_args(%h = %first) -> memref<8x64xf32> {
    %p = memref.alloc() : memref<8x64xf32>
    linalg.fill ins(%zero : f32) outs(%p : memref<8x64xf32>)
    linalg.matmul ins(%h, %w : memref<8x64xf32>, memref<64x64xf32>) outs(%p : memref<8x64xf32>)
    %next = memref.alloc() : memref<8x64xf32>
    linalg.add ins(%p, %h : memref<8x64xf32>, memref<8x64xf32>) outs(%next : memref<8x64xf32>)
    scf.yield %next : memref<8x64xf32>
  }
  memref.copy %last, %out : memref<8x64xf32> to memref<8x64xf32>
  return
}
