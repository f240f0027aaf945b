// The loop's strings keep their shape but change their length. LiteRT cannot resize them if it runs
// the loop with fixed shapes.
func.func @main(%x: tensor<2x!tf_type.string>, %y: tensor<2x!tf_type.string>) -> tensor<2x!tf_type.string> {
  %zero = "tfl.pseudo_const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
  %log = "tfl.pseudo_const"() <{value = dense<0> : tensor<2xi32>}> : () -> tensor<2xi32>
  %r:4 = "tfl.while"(%zero, %x, %y, %log) ({
  ^bb0(%a0: tensor<i32>, %a1: tensor<2x!tf_type.string>, %a2: tensor<2x!tf_type.string>, %a3: tensor<?xi32>):
    %c = func.call @cond(%a0, %a1, %a2, %a3) : (tensor<i32>, tensor<2x!tf_type.string>, tensor<2x!tf_type.string>, tensor<?xi32>) -> tensor<i1>
    "tfl.yield"(%c) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a0: tensor<i32>, %a1: tensor<2x!tf_type.string>, %a2: tensor<2x!tf_type.string>, %a3: tensor<?xi32>):
    %n:4 = func.call @body(%a0, %a1, %a2, %a3) : (tensor<i32>, tensor<2x!tf_type.string>, tensor<2x!tf_type.string>, tensor<?xi32>) -> (tensor<i32>, tensor<2x!tf_type.string>, tensor<2x!tf_type.string>, tensor<?xi32>)
    "tfl.yield"(%n#0, %n#1, %n#2, %n#3) : (tensor<i32>, tensor<2x!tf_type.string>, tensor<2x!tf_type.string>, tensor<?xi32>) -> ()
  }) : (tensor<i32>, tensor<2x!tf_type.string>, tensor<2x!tf_type.string>, tensor<2xi32>) -> (tensor<i32>, tensor<2x!tf_type.string>, tensor<2x!tf_type.string>, tensor<?xi32>)
  return %r#1 : tensor<2x!tf_type.string>
}
func.func private @cond(%i: tensor<i32>, %word: tensor<2x!tf_type.string>, %next: tensor<2x!tf_type.string>, %log: tensor<?xi32>) -> tensor<i1> {
  %end = "tfl.pseudo_const"() <{value = dense<3> : tensor<i32>}> : () -> tensor<i32>
  %c = "tfl.less"(%i, %end) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %c : tensor<i1>
}
func.func private @body(%i: tensor<i32>, %word: tensor<2x!tf_type.string>, %next: tensor<2x!tf_type.string>, %log: tensor<?xi32>) -> (tensor<i32>, tensor<2x!tf_type.string>, tensor<2x!tf_type.string>, tensor<?xi32>) {
  %one = "tfl.pseudo_const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %j = tfl.add %i, %one {fused_activation_function = "NONE"} : tensor<i32>
  %two = "tfl.pseudo_const"() <{value = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %more = "tfl.concatenation"(%log, %two) <{axis = 0 : i32, fused_activation_function = "NONE"}> : (tensor<?xi32>, tensor<2xi32>) -> tensor<?xi32>
  return %j, %next, %next, %more : tensor<i32>, tensor<2x!tf_type.string>, tensor<2x!tf_type.string>, tensor<?xi32>
}
