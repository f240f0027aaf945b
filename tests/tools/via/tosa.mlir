// A loop with a dead value, among ops of tosa.
func.func @main(%x: tensor<2x3xf32>, %n: index) -> tensor<6xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%keep = %x, %junk = %x) -> (tensor<2x3xf32>, tensor<2x3xf32>) {
    %k = tosa.clamp %keep {min_val = 0.0 : f32, max_val = 6.0 : f32, nan_mode = IGNORE} : (tensor<2x3xf32>) -> tensor<2x3xf32>
    scf.yield %k, %junk : tensor<2x3xf32>, tensor<2x3xf32>
  }
  %shape = tosa.const_shape {values = dense<6> : tensor<1xindex>} : () -> !tosa.shape<1>
  %flat = tosa.reshape %r#0, %shape : (tensor<2x3xf32>, !tosa.shape<1>) -> tensor<6xf32>
  return %flat : tensor<6xf32>
}
