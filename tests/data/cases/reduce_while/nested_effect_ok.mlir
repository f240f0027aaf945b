// An effect in an inner loop keeps what it needs in both.
func.func @nested_effect_ok() -> (tensor<i32>) {
  %z = "tfl.pseudo_const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tfl.pseudo_const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %r:2 = "tfl.while"(%z, %z) ({
  ^bb0(%oc0: tensor<i32>, %oc1: tensor<i32>):
    %on = "tfl.pseudo_const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    %olt = "tfl.less"(%oc0, %on) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%olt) : (tensor<i1>) -> ()
  }, {
  ^bb0(%ob0: tensor<i32>, %ob1: tensor<i32>):
    %i = "tfl.add"(%ob0, %one) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %w:1 = "tfl.while"(%ob1) ({
    ^bb0(%nc0: tensor<i32>):
      %nn = "tfl.pseudo_const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
      %nlt = "tfl.less"(%nc0, %nn) : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "tfl.yield"(%nlt) : (tensor<i1>) -> ()
    }, {
    ^bb0(%nb0: tensor<i32>):
      "my.effect"(%nb0) : (tensor<i32>) -> ()
      %j = "tfl.add"(%nb0, %one) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
      "tfl.yield"(%j) : (tensor<i32>) -> ()
    }) : (tensor<i32>) -> (tensor<i32>)
    "tfl.yield"(%i, %w#0) : (tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  "func.return"(%r#0) : (tensor<i32>) -> ()
}
