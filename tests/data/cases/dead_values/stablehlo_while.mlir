// A loop in StableHLO's custom syntax, in which %junk is used only to compute its own next value.
func.func @main(%x: tensor<3xf32>, %n: tensor<i32>) -> tensor<3xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %r:3 = stablehlo.while(%i = %zero, %junk = %x, %keep = %x) : tensor<i32>, tensor<3xf32>, tensor<3xf32>
  cond {
    %c = stablehlo.compare LT, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  } do {
    %j = stablehlo.add %i, %one : tensor<i32>
    %d = stablehlo.multiply %junk, %keep : tensor<3xf32>
    %k = stablehlo.tanh %keep : tensor<3xf32>
    stablehlo.return %j, %d, %k : tensor<i32>, tensor<3xf32>, tensor<3xf32>
  }
  return %r#2 : tensor<3xf32>
}
