func.func @net(%x: memref<16x16xf32>, %w: memref<16x16xf32>, %o: memref<16x16xf32>) {
  %z = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %c16 = arith.constant 16 : index
  scf.for %i = %c0 to %c16 step %c5 {
    %n = affine.min affine_map<(i) -> (16 - i, 5)>(%i)
    %xs = memref.subview %x[%i, 0] [%n, 16] [1, 1] : memref<16x16xf32> to memref<?x16xf32, strided<[16, 1], offset: ?>>
    %os = memref.subview %o[%i, 0] [%n, 16] [1, 1] : memref<16x16xf32> to memref<?x16xf32, strided<[16, 1], offset: ?>>
    %a = memref.alloc(%n) : memref<?x16xf32>
    linalg.fill ins(%z : f32) outs(%a : memref<?x16xf32>)
    linalg.matmul ins(%xs, %w : memref<?x16xf32, strided<[16, 1], offset: ?>>, memref<16x16xf32>) outs(%a : memref<?x16xf32>)
    linalg.matmul ins(%a, %w : memref<?x16xf32>, memref<16x16xf32>) outs(%os : memref<?x16xf32, strided<[16, 1], offset: ?>>)
    memref.dealloc %a : memref<?x16xf32>
  }
  return
}
