// RUN: xdsl-opt %s -p 'tf-device-constant-sinking{max-elements=4 constant-like=true}' | filecheck %s
// RUN: kernelgen-opt %s -tf-device-constant-sinking="max-elements=4 constant-like=true remarks=true" -verify-diagnostics
// RUN: not xdsl-opt %s -p "tf-device-constant-sinking{max-elements=-1}" 2>&1 | filecheck %s --check-prefix=NEGATIVE

// NEGATIVE-NOT: Traceback
// NEGATIVE: error: max-elements cannot be negative, but is -1

// CHECK: func @f
// CHECK-NEXT: tensor<5xi32>
// CHECK-NEXT: tensor<*xi32>
// CHECK-NEXT: stablehlo.constant
// CHECK-NEXT: memref<i32>
// CHECK-NEXT: "tf.RandomUniform"
// CHECK-NEXT: "tf_device.cluster"
// CHECK-NEXT: tensor<2x2xi32>
// CHECK-NEXT: "tf.Use"
func.func @f() {
  // The size is that of the value, whatever the result's type.
  // expected-remark@+1 {{constant sunk into the cluster at 28:3}}
  %fits = "tf.Const"() {value = dense<1> : tensor<2x2xi32>} : () -> tensor<?x?xi32>
  // expected-remark@+1 {{kept outside the cluster at 28:3: it has 5 elements, and max-elements is 4}}
  %big = "tf.Const"() {value = dense<1> : tensor<5xi32>} : () -> tensor<5xi32>
  // expected-remark@+1 {{its size is unknown}}
  %proto = "tf.Const"() {value = #tf_type<tensor_proto : "0x00"> : tensor<*xi32>} : () -> tensor<*xi32>
  %empty = "stablehlo.constant"() : () -> i32 // expected-remark {{it has no 'value' attribute}}
  %buffer = "mhlo.constant"() {value = dense<1> : tensor<i32>} : () -> memref<i32>
  %random = "tf.RandomUniform"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  "tf_device.cluster"() ({
    "tf.Use"(%fits, %big, %proto, %empty, %buffer, %random) : (tensor<?x?xi32>, tensor<5xi32>, tensor<*xi32>, i32, memref<i32>, tensor<i32>) -> ()
    tf_device.return
  }) : () -> ()
  return
}
