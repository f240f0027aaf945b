// The loop adds up lengths that a branch returns, and stops at 3. If LiteRT ran the branch with
// fixed shapes, the sum would stay 0 and the loop would never end.
func.func @main(%x: tensor<?xf32>) -> tensor<i32> {
  %zero = "tfl.pseudo_const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
  %r:4 = "tfl.while"(%zero, %zero, %x, %x) ({
  ^bb0(%a0: tensor<i32>, %a1: tensor<i32>, %a2: tensor<?xf32>, %a3: tensor<?xf32>):
    %c = func.call @cond(%a0, %a1, %a2, %a3) : (tensor<i32>, tensor<i32>, tensor<?xf32>, tensor<?xf32>) -> tensor<i1>
    "tfl.yield"(%c) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a0: tensor<i32>, %a1: tensor<i32>, %a2: tensor<?xf32>, %a3: tensor<?xf32>):
    %n:4 = func.call @body(%a0, %a1, %a2, %a3) : (tensor<i32>, tensor<i32>, tensor<?xf32>, tensor<?xf32>) -> (tensor<i32>, tensor<i32>, tensor<?xf32>, tensor<?xf32>)
    "tfl.yield"(%n#0, %n#1, %n#2, %n#3) : (tensor<i32>, tensor<i32>, tensor<?xf32>, tensor<?xf32>) -> ()
  }) : (tensor<i32>, tensor<i32>, tensor<?xf32>, tensor<?xf32>) -> (tensor<i32>, tensor<i32>, tensor<?xf32>, tensor<?xf32>)
  return %r#1 : tensor<i32>
}
func.func private @cond(%i: tensor<i32>, %sum: tensor<i32>, %kept: tensor<?xf32>, %x: tensor<?xf32>) -> tensor<i1> {
  %end = "tfl.pseudo_const"() <{value = dense<3> : tensor<i32>}> : () -> tensor<i32>
  %c = "tfl.less"(%sum, %end) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %c : tensor<i1>
}
func.func private @body(%i: tensor<i32>, %sum: tensor<i32>, %kept: tensor<?xf32>, %x: tensor<?xf32>) -> (tensor<i32>, tensor<i32>, tensor<?xf32>, tensor<?xf32>) {
  %one = "tfl.pseudo_const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %j = tfl.add %i, %one {fused_activation_function = "NONE"} : tensor<i32>
  %odd = "tfl.less"(%one, %j) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %b:2 = "tf.If"(%odd, %x) <{else_branch = @no, is_stateless = false, then_branch = @yes}> : (tensor<i1>, tensor<?xf32>) -> (tensor<i32>, tensor<?xf32>)
  %s = tfl.add %sum, %b#0 {fused_activation_function = "NONE"} : tensor<i32>
  return %j, %s, %b#1, %x : tensor<i32>, tensor<i32>, tensor<?xf32>, tensor<?xf32>
}
func.func private @yes(%x: tensor<?xf32>) -> (tensor<i32>, tensor<?xf32>) {
  %lo = "tfl.pseudo_const"() <{value = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %hi = "tfl.pseudo_const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %s = "tfl.shape"(%x) : (tensor<?xf32>) -> tensor<1xi32>
  %n = "tfl.strided_slice"(%s, %lo, %hi, %hi) <{begin_mask = 0 : i32, ellipsis_mask = 0 : i32, end_mask = 0 : i32, new_axis_mask = 0 : i32, offset = false, shrink_axis_mask = 1 : i32}> : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
  %d = "tfl.concatenation"(%x, %x) <{axis = 0 : i32, fused_activation_function = "NONE"}> : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %n, %d : tensor<i32>, tensor<?xf32>
}
func.func private @no(%x: tensor<?xf32>) -> (tensor<i32>, tensor<?xf32>) {
  %n = "tfl.pseudo_const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
  return %n, %x : tensor<i32>, tensor<?xf32>
}
