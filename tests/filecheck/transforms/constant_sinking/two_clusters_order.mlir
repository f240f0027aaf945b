// RUN: xdsl-opt %s -p tf-device-constant-sinking | filecheck %s

// CHECK: func @main
// CHECK-NEXT: "tf_device.cluster"
// CHECK-NEXT: dense<1>
// CHECK-NEXT: dense<2>
// CHECK: "tf_device.cluster"
// CHECK-NEXT: dense<1>
// CHECK-NEXT: dense<2>

func.func @main() -> (tensor<i32>, tensor<i32>) {
  %k1 = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %k2 = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %o = "tf_device.cluster"() ({
    %x = "tf.AddV2"(%k1, %k2) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tf_device.return"(%x) : (tensor<i32>) -> ()
  }) : () -> tensor<i32>
  %p = "tf_device.cluster"() ({
    %y = "tf.AddV2"(%k1, %k2) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tf_device.return"(%y) : (tensor<i32>) -> ()
  }) : () -> tensor<i32>
  "func.return"(%o, %p) : (tensor<i32>, tensor<i32>) -> ()
}
