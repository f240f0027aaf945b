// A counted loop with no used result goes.
func.func @dead_counted_loop() -> (tensor<i32>) {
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
  "func.return"(%z) : (tensor<i32>) -> ()
}
