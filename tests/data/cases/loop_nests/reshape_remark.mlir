// The copy stays, since `memref.reshape` cannot take the strided slice.
func.func @net(%x: memref<?x384xf32>, %shape: memref<3xindex>, %out: memref<4x?x32xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?x384xf32>
  %q = memref.subview %x[0, 0] [%n, 128] [1, 1] : memref<?x384xf32> to memref<?x128xf32, strided<[384, 1]>>
  %t = memref.alloc(%n) : memref<?x128xf32>
  memref.copy %q, %t : memref<?x128xf32, strided<[384, 1]>> to memref<?x128xf32>
  %r = memref.reshape %t(%shape) : (memref<?x128xf32>, memref<3xindex>) -> memref<?x4x32xf32>
  linalg.transpose ins(%r : memref<?x4x32xf32>) outs(%out : memref<4x?x32xf32>) permutation = [1, 0, 2]
  return
}
