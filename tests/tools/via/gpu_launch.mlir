// A loop with a dead value, inside a kernel.
func.func @main(%out: memref<64xf32>, %x: f32, %n: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
    %r:2 = scf.for %i = %tx to %n step %c1 iter_args(%keep = %x, %junk = %x) -> (f32, f32) {
      %k = arith.addf %keep, %x : f32
      %j = arith.mulf %junk, %k : f32
      scf.yield %k, %j : f32, f32
    }
    memref.store %r#0, %out[%tx] : memref<64xf32>
    gpu.terminator
  }
  return
}
gpu.module @kernels {
  gpu.func @marked() attributes {kernel} {
    gpu.return
  }
}
