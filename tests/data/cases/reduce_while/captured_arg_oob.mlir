// The body captures an argument whose number is beyond the loop's values.
func.func @captured_arg_oob(%a0: tensor<i32>, %a1: tensor<i32>, %a2: tensor<i32>, %a3: tensor<i32>, %a4: tensor<i32>, %a5: tensor<i32>, %a6: tensor<i32>, %a7: tensor<i32>, %a8: tensor<i32>, %a9: tensor<i32>, %a10: tensor<i32>, %a11: tensor<i32>, %a12: tensor<i32>, %a13: tensor<i32>, %a14: tensor<i32>, %a15: tensor<i32>, %a16: tensor<i32>, %a17: tensor<i32>, %a18: tensor<i32>, %a19: tensor<i32>, %a20: tensor<i32>, %a21: tensor<i32>, %a22: tensor<i32>, %a23: tensor<i32>, %a24: tensor<i32>, %a25: tensor<i32>, %a26: tensor<i32>, %a27: tensor<i32>, %a28: tensor<i32>, %a29: tensor<i32>, %a30: tensor<i32>, %a31: tensor<i32>, %a32: tensor<i32>, %a33: tensor<i32>, %a34: tensor<i32>, %a35: tensor<i32>, %a36: tensor<i32>, %a37: tensor<i32>, %a38: tensor<i32>, %a39: tensor<i32>, %a40: tensor<i32>, %a41: tensor<i32>, %a42: tensor<i32>, %a43: tensor<i32>, %a44: tensor<i32>, %a45: tensor<i32>, %a46: tensor<i32>, %a47: tensor<i32>, %a48: tensor<i32>, %a49: tensor<i32>, %a50: tensor<i32>, %a51: tensor<i32>, %a52: tensor<i32>, %a53: tensor<i32>, %a54: tensor<i32>, %a55: tensor<i32>, %a56: tensor<i32>, %a57: tensor<i32>, %a58: tensor<i32>, %a59: tensor<i32>, %a60: tensor<i32>, %a61: tensor<i32>, %a62: tensor<i32>, %a63: tensor<i32>, %a64: tensor<i32>, %a65: tensor<i32>, %a66: tensor<i32>, %a67: tensor<i32>, %a68: tensor<i32>, %a69: tensor<i32>) -> (tensor<i32>) {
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
    %s = "tfl.add"(%ob1, %a69) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tfl.yield"(%i, %s, %ob2) : (tensor<i32>, tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<i32>)
  "func.return"(%r#1) : (tensor<i32>) -> ()
}
