// RUN: xdsl-opt %s -p tf-device-constant-sinking | filecheck %s
// RUN: xdsl-opt %s -p 'tf-device-constant-sinking{launch=true constant-like=true}' | filecheck %s --check-prefix=BOTH
// RUN: xdsl-opt %s -p 'tf-device-constant-sinking{remarks=true}' 2>&1 >/dev/null | filecheck %s --check-prefix=WHY

// By default only `tf.Const` is sunk, and only into `tf_device.cluster`.
// CHECK: func @main
// CHECK-NEXT: arith.constant
// CHECK-NEXT: "tf.Const"
// CHECK-NEXT: "tf_device.cluster"
// CHECK-NEXT: "tf.AddV2"
// CHECK: "tf_device.launch"
// CHECK-NEXT: "tf.AddV2"

// BOTH: func @main
// BOTH-NEXT: "tf_device.cluster"
// BOTH-NEXT: arith.constant
// BOTH: "tf_device.launch"
// BOTH-NEXT: "tf.Const"

// WHY: remark: constant kept outside the cluster at {{.*}}: 'arith.constant' is sunk only with constant-like=true
// WHY-NEXT: remark: constant kept outside the launch at {{.*}}: a launch takes constants only with launch=true
// WHY-NEXT: 0 constants sunk

func.func @main() -> (tensor<i32>, tensor<i32>) {
  %k = "arith.constant"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %t = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %o = "tf_device.cluster"() ({
    %x = "tf.AddV2"(%k, %k) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tf_device.return"(%x) : (tensor<i32>) -> ()
  }) : () -> tensor<i32>
  %p = "tf_device.launch"() ({
    %y = "tf.AddV2"(%t, %t) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tf_device.return"(%y) : (tensor<i32>) -> ()
  }) {device = "CPU:0"} : () -> tensor<i32>
  "func.return"(%o, %p) : (tensor<i32>, tensor<i32>) -> ()
}
