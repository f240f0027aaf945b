// A loop without effects is assumed to end.
func.func @infinite_loop_erased() -> (tensor<i32>) {
  %z = "tfl.pseudo_const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tfl.pseudo_const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %r:1 = "tfl.while"(%z) ({
  ^bb0(%oc0: tensor<i32>):
    %t = "tfl.pseudo_const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
    "tfl.yield"(%t) : (tensor<i1>) -> ()
  }, {
  ^bb0(%ob0: tensor<i32>):
    "tfl.yield"(%ob0) : (tensor<i32>) -> ()
  }) : (tensor<i32>) -> (tensor<i32>)
  "func.return"(%z) : (tensor<i32>) -> ()
}
