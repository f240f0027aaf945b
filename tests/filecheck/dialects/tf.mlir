// RUN: kernelgen-opt %s | filecheck %s
// RUN: kernelgen-opt %s -mlir-print-op-generic | kernelgen-opt -print-op-custom | filecheck %s

func.func private @same(%x: tensor<*xf32>) -> tensor<*xf32> {
  return %x : tensor<*xf32>
}
func.func private @more(%x: tensor<*xf32>) -> tensor<i1>

// CHECK-LABEL: func @ops
func.func @ops(%c: tensor<i1>, %v: tensor<2xf32>, %r: tensor<!tf_type.resource<tensor<2xf32>>>) {
  // CHECK-NEXT: %cst = "tf.Const"() <{value = dense<1> : tensor<i32>}> {device = ""}
  %k = "tf.Const"() <{value = dense<1> : tensor<i32>}> {device = ""} : () -> tensor<i32>
  // CHECK-NEXT: %cst_0 = "tf.Const"() <{value = dense<"text"> : tensor<!tf_type.string>}>
  %s = "tf.Const"() <{value = dense<"text"> : tensor<!tf_type.string>}> : () -> tensor<!tf_type.string>
  // CHECK-NEXT: %values, %indices = "tf.TopKV2"(%arg1, %cst)
  %top:2 = "tf.TopKV2"(%v, %k) : (tensor<2xf32>, tensor<i32>) -> (tensor<1xf32>, tensor<1xi32>)
  // CHECK-NEXT: "tf.OfALaterRelease"(%arg2) {f = #tf_type.func<@same, {}>, shape = #tf_type.shape<2x?>}
  "tf.OfALaterRelease"(%r) {f = #tf_type.func<@same, {}>, shape = #tf_type.shape<2x?>} : (tensor<!tf_type.resource<tensor<2xf32>>>) -> ()
  // CHECK-NEXT: "tf.If"(%arg0, %arg1) <{else_branch = @same, is_stateless = true, then_branch = @same}>
  %0 = "tf.If"(%c, %v) <{else_branch = @same, is_stateless = true, then_branch = @same}> : (tensor<i1>, tensor<2xf32>) -> tensor<2xf32>
  // CHECK-NEXT: "tf.While"(%arg1) <{body = @same, cond = @more, is_stateless = true}>
  %1 = "tf.While"(%v) <{body = @same, cond = @more, is_stateless = true}> : (tensor<2xf32>) -> tensor<2xf32>
  // CHECK-NEXT: "tf.IfRegion"(%arg0) <{is_stateless = true}> ({
  %2 = "tf.IfRegion"(%c) <{is_stateless = true}> ({
    "tf.Yield"(%0) : (tensor<2xf32>) -> ()
  }, {
    "tf.Yield"(%1) : (tensor<2xf32>) -> ()
  }) : (tensor<i1>) -> tensor<2xf32>
  // CHECK: "tf.WhileRegion"(%2) <{is_stateless = true}> ({
  // CHECK: "tf.Yield"(%arg0, %arg3)
  %3 = "tf.WhileRegion"(%2) <{is_stateless = true}> ({
  ^bb0(%x: tensor<2xf32>):
    "tf.Yield"(%c, %x) : (tensor<i1>, tensor<2xf32>) -> ()
  }, {
  ^bb0(%x: tensor<2xf32>):
    "tf.Yield"(%x) : (tensor<2xf32>) -> ()
  }) : (tensor<2xf32>) -> tensor<2xf32>
  return
}
