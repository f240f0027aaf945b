// The body captures function argument 2, which is not loop value 2.
func.func @captured_arg_confused(%a0: tensor<i32>, %a1: tensor<i32>, %a2: tensor<i32>) -> (tensor<i32>) {
  %z = "tfl.pseudo_const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tfl.pseudo_const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %r:3 = "tfl.while"(%z, %z, %z) ({
  ^bb0(%oc0: tensor<i32>, %oc1: tensor<i32>, %oc2: tensor<i32>):
    %on = "tfl.pseudo_const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    %olt = "tfl.less"(%oc0, %on) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%olt) : (tensor<i1>) -> ()
  }, {
  ^bb0(%ob0: tensor<i32>, %ob1: tensor<i32>, %ob2: tensor<i32>):
    %i = "tfl.add"(%ob0, %one) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %s = "tfl.add"(%ob1, %a2) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tfl.yield"(%i, %s, %ob2) : (tensor<i32>, tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<i32>)
  "func.return"(%r#1) : (tensor<i32>) -> ()
}
