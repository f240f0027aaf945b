// RUN: xdsl-opt %s -p tf-device-constant-sinking | filecheck %s

// Copies keep their attributes and their source order, whatever the order of the uses. A use in
// a deep region counts. A constant that no cluster uses stays, even if it is dead.
// CHECK-LABEL: func @deep_use
// CHECK-NEXT: dense<0>
// CHECK-NEXT: "tf_device.cluster"
// CHECK-NEXT: %[[A:.*]] = "tf.Const"() {device = "/CPU:0", value = dense<1>
// CHECK-NEXT: %[[B:.*]] = "tf.Const"() <{value = dense<2>
// CHECK-NEXT: %[[OWN:.*]] = "tf.Const"() {value = dense<3>
// CHECK-NEXT: "tf.IfRegion"
// CHECK-NEXT: "tf_device.launch"
// CHECK-NEXT: "tf.AddN"(%[[B]], %[[OWN]], %[[A]])
func.func @deep_use(%p: tensor<i1>) {
  %dead = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %a = "tf.Const"() {value = dense<1> : tensor<i32>, device = "/CPU:0"} : () -> tensor<i32>
  %b = "tf.Const"() <{value = dense<2> : tensor<i32>}> : () -> tensor<i32>
  "tf_device.cluster"() ({
    %own = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    "tf.IfRegion"(%p) ({
      "tf_device.launch"() ({
        %0 = "tf.AddN"(%b, %own, %a) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<i32>
        tf_device.return
      }) {device = "CPU:0"} : () -> ()
      "tf.Yield"() : () -> ()
    }, {
      "tf.Yield"() : () -> ()
    }) {is_stateless = true} : (tensor<i1>) -> ()
    tf_device.return
  }) : () -> ()
  return
}

// A constant that only an inner cluster uses goes straight there.
// CHECK-LABEL: func @inner_only
// CHECK-NEXT: "tf_device.cluster"
// CHECK-NEXT: "tf_device.cluster"
// CHECK-NEXT: %[[K:.*]] = "tf.Const"
// CHECK-NEXT: tf_device.return %[[K]]
func.func @inner_only() {
  %k = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  "tf_device.cluster"() ({
    %0 = "tf_device.cluster"() ({
      tf_device.return %k : tensor<i32>
    }) : () -> tensor<i32>
    tf_device.return
  }) : () -> ()
  return
}
