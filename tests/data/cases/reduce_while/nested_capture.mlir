// The inner loop captures value 2 of the outer one, so that stays.
func.func @nested_capture() -> (tensor<i32>) {
  %z = "tfl.pseudo_const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tfl.pseudo_const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %r:3 = "tfl.while"(%z, %z, %one) ({
  ^bb0(%oc0: tensor<i32>, %oc1: tensor<i32>, %oc2: tensor<i32>):
    %on = "tfl.pseudo_const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    %olt = "tfl.less"(%oc0, %on) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%olt) : (tensor<i1>) -> ()
  }, {
  ^bb0(%ob0: tensor<i32>, %ob1: tensor<i32>, %ob2: tensor<i32>):
    %i = "tfl.add"(%ob0, %one) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %w:2 = "tfl.while"(%z, %ob1) ({
    ^bb0(%nc0: tensor<i32>, %nc1: tensor<i32>):
      %nn = "tfl.pseudo_const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
      %nlt = "tfl.less"(%nc0, %nn) : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "tfl.yield"(%nlt) : (tensor<i1>) -> ()
    }, {
    ^bb0(%nb0: tensor<i32>, %nb1: tensor<i32>):
      %j = "tfl.add"(%nb0, %one) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
      %s = "tfl.add"(%nb1, %ob2) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
      "tfl.yield"(%j, %s) : (tensor<i32>, tensor<i32>) -> ()
    }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    "tfl.yield"(%i, %w#1, %ob2) : (tensor<i32>, tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<i32>)
  "func.return"(%r#1) : (tensor<i32>) -> ()
}
