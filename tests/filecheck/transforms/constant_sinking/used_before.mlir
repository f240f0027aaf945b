// RUN: kernelgen-opt %s -p tf-device-constant-sinking | filecheck %s

// The original stays for its use outside.
// CHECK: %cst = "tf.Const"
// CHECK-NEXT: "tf.AddV2"(%cst, %cst)
// CHECK-NEXT: "tf_device.cluster"
// CHECK-NEXT: %cst_0 = "tf.Const"
// CHECK-NEXT: "tf.AddV2"(%cst_0, %cst_0)

func.func @main() -> (tensor<i32>, tensor<i32>) {
  %k = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %x = "tf.AddV2"(%k, %k) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %o = "tf_device.cluster"() ({
    %y = "tf.AddV2"(%k, %k) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tf_device.return"(%y) : (tensor<i32>) -> ()
  }) : () -> tensor<i32>
  "func.return"(%o, %x) : (tensor<i32>, tensor<i32>) -> ()
}
