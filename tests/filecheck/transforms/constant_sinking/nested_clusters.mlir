// RUN: xdsl-opt %s -p tf-device-constant-sinking | filecheck %s

// Each cluster gets a copy, and the original goes.
// CHECK: func @main
// CHECK-NEXT: "tf_device.cluster"
// CHECK-NEXT: %[[OUTER:.*]] = "tf.Const"
// CHECK-NEXT: "tf.AddV2"(%[[OUTER]], %[[OUTER]])
// CHECK-NEXT: "tf_device.cluster"
// CHECK-NEXT: %[[INNER:.*]] = "tf.Const"
// CHECK-NEXT: "tf.AddV2"(%[[INNER]],

func.func @main() -> (tensor<i32>) {
  %k = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %o = "tf_device.cluster"() ({
    %x = "tf.AddV2"(%k, %k) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %n = "tf_device.cluster"() ({
      %y = "tf.AddV2"(%k, %x) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      "tf_device.return"(%y) : (tensor<i32>) -> ()
    }) : () -> tensor<i32>
    "tf_device.return"(%n) : (tensor<i32>) -> ()
  }) : () -> tensor<i32>
  "func.return"(%o) : (tensor<i32>) -> ()
}
