// A branch returns a tfl.shape. Without its dead result, LiteRT would run the IF with fixed shapes,
// and would then leave that shape unwritten.
func.func @main(%x: tensor<?x3xf32>) -> tensor<2xi32> {
  %zero = "tfl.pseudo_const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
  %ones = "tfl.pseudo_const"() <{value = dense<1> : tensor<2xi32>}> : () -> tensor<2xi32>
  %log = "tfl.pseudo_const"() <{value = dense<0> : tensor<2xi32>}> : () -> tensor<2xi32>
  %r:4 = "tfl.while"(%zero, %ones, %log, %x) ({
  ^bb0(%a0: tensor<i32>, %a1: tensor<2xi32>, %a2: tensor<?xi32>, %a3: tensor<?x3xf32>):
    %c = func.call @cond(%a0, %a1, %a2, %a3) : (tensor<i32>, tensor<2xi32>, tensor<?xi32>, tensor<?x3xf32>) -> tensor<i1>
    "tfl.yield"(%c) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a0: tensor<i32>, %a1: tensor<2xi32>, %a2: tensor<?xi32>, %a3: tensor<?x3xf32>):
    %n:4 = func.call @body(%a0, %a1, %a2, %a3) : (tensor<i32>, tensor<2xi32>, tensor<?xi32>, tensor<?x3xf32>) -> (tensor<i32>, tensor<2xi32>, tensor<?xi32>, tensor<?x3xf32>)
    "tfl.yield"(%n#0, %n#1, %n#2, %n#3) : (tensor<i32>, tensor<2xi32>, tensor<?xi32>, tensor<?x3xf32>) -> ()
  }) : (tensor<i32>, tensor<2xi32>, tensor<2xi32>, tensor<?x3xf32>) -> (tensor<i32>, tensor<2xi32>, tensor<?xi32>, tensor<?x3xf32>)
  return %r#1 : tensor<2xi32>
}
func.func private @cond(%i: tensor<i32>, %sum: tensor<2xi32>, %log: tensor<?xi32>, %x: tensor<?x3xf32>) -> tensor<i1> {
  %end = "tfl.pseudo_const"() <{value = dense<3> : tensor<i32>}> : () -> tensor<i32>
  %c = "tfl.less"(%i, %end) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %c : tensor<i1>
}
func.func private @body(%i: tensor<i32>, %sum: tensor<2xi32>, %log: tensor<?xi32>, %x: tensor<?x3xf32>) -> (tensor<i32>, tensor<2xi32>, tensor<?xi32>, tensor<?x3xf32>) {
  %one = "tfl.pseudo_const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %j = tfl.add %i, %one {fused_activation_function = "NONE"} : tensor<i32>
  %odd = "tfl.less"(%one, %j) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %b:2 = "tf.If"(%odd, %x, %j) <{else_branch = @no, is_stateless = false, then_branch = @yes}> : (tensor<i1>, tensor<?x3xf32>, tensor<i32>) -> (tensor<2xi32>, tensor<?xi32>)
  %s = tfl.add %sum, %b#0 {fused_activation_function = "NONE"} : tensor<2xi32>
  return %j, %s, %b#1, %x : tensor<i32>, tensor<2xi32>, tensor<?xi32>, tensor<?x3xf32>
}
func.func private @yes(%x: tensor<?x3xf32>, %j: tensor<i32>) -> (tensor<2xi32>, tensor<?xi32>) {
  %one = "tfl.pseudo_const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %r = "tfl.range"(%one, %j, %one) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<?xi32>
  %s = "tfl.shape"(%x) : (tensor<?x3xf32>) -> tensor<2xi32>
  return %s, %r : tensor<2xi32>, tensor<?xi32>
}
func.func private @no(%x: tensor<?x3xf32>, %j: tensor<i32>) -> (tensor<2xi32>, tensor<?xi32>) {
  %one = "tfl.pseudo_const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %r = "tfl.range"(%one, %j, %one) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<?xi32>
  %s = "tfl.pseudo_const"() <{value = dense<5> : tensor<2xi32>}> : () -> tensor<2xi32>
  return %s, %r : tensor<2xi32>, tensor<?xi32>
}
