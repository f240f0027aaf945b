module @jit__lambda attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<8xf32>, %arg1: tensor<i32>) -> (tensor<8xf32> {jax.result_info = "result"}) {
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<8x8xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0:5 = stablehlo.while(%iterArg = %arg1, %iterArg_0 = %cst, %iterArg_1 = %c, %iterArg_2 = %arg0, %iterArg_3 = %arg0) : tensor<i32>, tensor<8x8xf32>, tensor<i32>, tensor<8xf32>, tensor<8xf32>
    cond {
      %1 = stablehlo.compare LT, %iterArg_1, %iterArg, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %1 : tensor<i1>
    } do {
      %c_4 = stablehlo.constant dense<1> : tensor<i32>
      %1 = stablehlo.add %iterArg_1, %c_4 : tensor<i32>
      %2 = stablehlo.convert %iterArg_1 : tensor<i32>
      %c_5 = stablehlo.constant dense<0> : tensor<i32>
      %c_6 = stablehlo.constant dense<2> : tensor<i32>
      %3 = stablehlo.clamp %c_5, %2, %c_6 : tensor<i32>
      %4 = "stablehlo.case"(%3) ({
        %7 = stablehlo.sine %iterArg_2 : tensor<8xf32>
        stablehlo.return %7 : tensor<8xf32>
      }, {
        %7 = stablehlo.cosine %iterArg_2 : tensor<8xf32>
        stablehlo.return %7 : tensor<8xf32>
      }, {
        %7 = stablehlo.tanh %iterArg_2 : tensor<8xf32>
        stablehlo.return %7 : tensor<8xf32>
      }) : (tensor<i32>) -> tensor<8xf32>
      %5 = stablehlo.dot_general %iterArg_3, %iterArg_0, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<8xf32>, tensor<8x8xf32>) -> tensor<8xf32>
      %6 = func.call @relu(%5) : (tensor<8xf32>) -> tensor<8xf32>
      stablehlo.return %iterArg, %iterArg_0, %1, %4, %6 : tensor<i32>, tensor<8x8xf32>, tensor<i32>, tensor<8xf32>, tensor<8xf32>
    }
    return %0#3 : tensor<8xf32>
  }
  func.func private @relu(%arg0: tensor<8xf32>) -> tensor<8xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<8xf32>
    %1 = stablehlo.maximum %arg0, %0 : tensor<8xf32>
    return %1 : tensor<8xf32>
  }
}
