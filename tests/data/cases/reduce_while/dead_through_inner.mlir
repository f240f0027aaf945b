// A dead value goes from the inner loop that it passes through.
func.func @dead_through_inner() -> (tensor<i32>) {
  %z = "tfl.pseudo_const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tfl.pseudo_const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %r:2 = "tfl.while"(%z, %z) ({
  ^bb0(%oc0: tensor<i32>, %oc1: tensor<i32>):
    %on = "tfl.pseudo_const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    %olt = "tfl.less"(%oc0, %on) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%olt) : (tensor<i1>) -> ()
  }, {
  ^bb0(%ob0: tensor<i32>, %ob1: tensor<i32>):
    %w:2 = "tfl.while"(%ob0, %ob1) ({
    ^bb0(%nc0: tensor<i32>, %nc1: tensor<i32>):
      %nn = "tfl.pseudo_const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
      %nlt = "tfl.less"(%nc0, %nn) : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "tfl.yield"(%nlt) : (tensor<i1>) -> ()
    }, {
    ^bb0(%nb0: tensor<i32>, %nb1: tensor<i32>):
      %j = "tfl.add"(%nb0, %one) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
      "tfl.yield"(%j, %nb1) : (tensor<i32>, tensor<i32>) -> ()
    }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    "tfl.yield"(%w#0, %w#1) : (tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  "func.return"(%r#0) : (tensor<i32>) -> ()
}
