// The second loop can write over its input, so the arena needs one buffer.
func.func @net(%x: memref<256xf32>, %o: memref<256xf32>) {
  %a = memref.alloc() : memref<256xf32>
  %b = memref.alloc() : memref<256xf32>
  affine.for %i = 0 to 256 {
    %e = affine.load %x[%i] : memref<256xf32>
    %r = arith.mulf %e, %e : f32
    affine.store %r, %a[%i] : memref<256xf32>
  }
  affine.for %i = 0 to 256 {
    %e = affine.load %a[%i] : memref<256xf32>
    %r = arith.negf %e : f32
    affine.store %r, %b[%i] : memref<256xf32>
  }
  affine.for %i = 0 to 256 {
    %e = affine.load %b[%i] : memref<256xf32>
    %r = arith.addf %e, %e : f32
    affine.store %r, %o[%i] : memref<256xf32>
  }
  memref.dealloc %a : memref<256xf32>
  memref.dealloc %b : memref<256xf32>
  return
}
