func.func @net(%x: memref<6x64xf32>, %out: memref<6x64xf32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c6 = arith.constant 6 : index
  scf.for %i = %c0 to %c6 step %c4 {
    %n = affine.min affine_map<(d0) -> (6 - d0, 4)>(%i)
    %from = memref.subview %x[%i, 0] [%n, 64] [1, 1] : memref<6x64xf32> to memref<?x64xf32, strided<[64, 1], offset: ?>>
    %to = memref.subview %out[%i, 0] [%n, 64] [1, 1] : memref<6x64xf32> to memref<?x64xf32, strided<[64, 1], offset: ?>>
    %t = memref.alloc(%n) : memref<?x64xf32>
    linalg.exp ins(%from : memref<?x64xf32, strided<[64, 1], offset: ?>>) outs(%t : memref<?x64xf32>)
    linalg.exp ins(%t : memref<?x64xf32>) outs(%to : memref<?x64xf32, strided<[64, 1], offset: ?>>)
  }
  return
}
