// Value 1 of the first loop only feeds a dead value of the second.
func.func @sequence_needs_two_runs() -> (tensor<i32>) {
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
    "tfl.yield"(%i, %ob1) : (tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  %q:2 = "tfl.while"(%r#0, %r#1) ({
  ^bb0(%pc0: tensor<i32>, %pc1: tensor<i32>):
    %pn = "tfl.pseudo_const"() {value = dense<6> : tensor<i32>} : () -> tensor<i32>
    %plt = "tfl.less"(%pc0, %pn) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%plt) : (tensor<i1>) -> ()
  }, {
  ^bb0(%pb0: tensor<i32>, %pb1: tensor<i32>):
    %j = "tfl.add"(%pb0, %one) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tfl.yield"(%j, %pb1) : (tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  "func.return"(%q#0) : (tensor<i32>) -> ()
}
