// A sum grows from a scalar to 1x4. Without the dead log, LiteRT would run the loop with fixed
// shapes and fail.
func.func @main(%x: tensor<1x4xf32>) -> tensor<*xf32> {
  %zero = "tfl.pseudo_const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
  %start = "tfl.pseudo_const"() <{value = dense<0.0> : tensor<f32>}> : () -> tensor<f32>
  %log = "tfl.pseudo_const"() <{value = dense<0> : tensor<2xi32>}> : () -> tensor<2xi32>
  %r:4 = "tfl.while"(%zero, %start, %log, %x) ({
  ^bb0(%a0: tensor<i32>, %a1: tensor<*xf32>, %a2: tensor<?xi32>, %a3: tensor<1x4xf32>):
    %c = func.call @cond(%a0, %a1, %a2, %a3) : (tensor<i32>, tensor<*xf32>, tensor<?xi32>, tensor<1x4xf32>) -> tensor<i1>
    "tfl.yield"(%c) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a0: tensor<i32>, %a1: tensor<*xf32>, %a2: tensor<?xi32>, %a3: tensor<1x4xf32>):
    %n:4 = func.call @body(%a0, %a1, %a2, %a3) : (tensor<i32>, tensor<*xf32>, tensor<?xi32>, tensor<1x4xf32>) -> (tensor<i32>, tensor<*xf32>, tensor<?xi32>, tensor<1x4xf32>)
    "tfl.yield"(%n#0, %n#1, %n#2, %n#3) : (tensor<i32>, tensor<*xf32>, tensor<?xi32>, tensor<1x4xf32>) -> ()
  }) : (tensor<i32>, tensor<f32>, tensor<2xi32>, tensor<1x4xf32>) -> (tensor<i32>, tensor<*xf32>, tensor<?xi32>, tensor<1x4xf32>)
  return %r#1 : tensor<*xf32>
}
func.func private @cond(%i: tensor<i32>, %sum: tensor<*xf32>, %log: tensor<?xi32>, %x: tensor<1x4xf32>) -> tensor<i1> {
  %end = "tfl.pseudo_const"() <{value = dense<3> : tensor<i32>}> : () -> tensor<i32>
  %c = "tfl.less"(%i, %end) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %c : tensor<i1>
}
func.func private @body(%i: tensor<i32>, %sum: tensor<*xf32>, %log: tensor<?xi32>, %x: tensor<1x4xf32>) -> (tensor<i32>, tensor<*xf32>, tensor<?xi32>, tensor<1x4xf32>) {
  %one = "tfl.pseudo_const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %j = tfl.add %i, %one {fused_activation_function = "NONE"} : tensor<i32>
  %two = "tfl.pseudo_const"() <{value = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %more = "tfl.concatenation"(%log, %two) <{axis = 0 : i32, fused_activation_function = "NONE"}> : (tensor<?xi32>, tensor<2xi32>) -> tensor<?xi32>
  %s = "tfl.add"(%sum, %x) <{fused_activation_function = "NONE"}> : (tensor<*xf32>, tensor<1x4xf32>) -> tensor<*xf32>
  return %j, %s, %more, %x : tensor<i32>, tensor<*xf32>, tensor<?xi32>, tensor<1x4xf32>
}
