// The functions are public, so the loop gets copies of them.
func.func @cond(%a0: tensor<i32>, %a1: tensor<i32>) -> (tensor<i1>) {
  %n = "tfl.pseudo_const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
  %l = "tfl.less"(%a0, %n) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  "func.return"(%l) : (tensor<i1>) -> ()
}
func.func @body(%a0: tensor<i32>, %a1: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
  %z = "tfl.pseudo_const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tfl.pseudo_const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %i = "tfl.add"(%a0, %one) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %d = "tfl.add"(%a1, %a1) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
  "func.return"(%i, %d) : (tensor<i32>, tensor<i32>) -> ()
}
func.func @outlined() -> (tensor<i32>) {
  %z = "tfl.pseudo_const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tfl.pseudo_const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %r:2 = "tfl.while"(%z, %z) ({
  ^bb0(%oc0: tensor<i32>, %oc1: tensor<i32>):
    %l = "func.call"(%oc0, %oc1) <{callee = @cond}> : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%l) : (tensor<i1>) -> ()
  }, {
  ^bb0(%ob0: tensor<i32>, %ob1: tensor<i32>):
    %y:2 = "func.call"(%ob0, %ob1) <{callee = @body}> : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    "tfl.yield"(%y#0, %y#1) : (tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  "func.return"(%r#0) : (tensor<i32>) -> ()
}
