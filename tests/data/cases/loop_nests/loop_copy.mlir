// A nest of one load and one store is a copy, and goes with its target.
func.func @net(%x: memref<16x16xf32>, %w: memref<16x16xf32>, %o: memref<16x16xf32>) {
  %z = arith.constant 0.0 : f32
  %a = memref.alloc() : memref<16x16xf32>
  linalg.fill ins(%z : f32) outs(%a : memref<16x16xf32>)
  linalg.matmul ins(%x, %w : memref<16x16xf32>, memref<16x16xf32>) outs(%a : memref<16x16xf32>)
  %b = memref.alloc() : memref<16x16xf32>
  affine.for %i = 0 to 16 {
    affine.for %j = 0 to 16 {
      %e = affine.load %a[%i, %j] : memref<16x16xf32>
      affine.store %e, %b[%i, %j] : memref<16x16xf32>
    }
  }
  linalg.fill ins(%z : f32) outs(%o : memref<16x16xf32>)
  linalg.matmul ins(%b, %w : memref<16x16xf32>, memref<16x16xf32>) outs(%o : memref<16x16xf32>)
  memref.dealloc %a : memref<16x16xf32>
  memref.dealloc %b : memref<16x16xf32>
  return
}
