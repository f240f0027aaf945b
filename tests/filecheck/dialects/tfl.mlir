// RUN: kernelgen-opt %s | filecheck %s
// RUN: kernelgen-opt %s -mlir-print-op-generic | kernelgen-opt -print-op-custom | filecheck %s

// CHECK-LABEL: func @binary
func.func @binary(%v: tensor<2xf32>, %s: tensor<f32>, %b: tensor<2xi1>) {
  // CHECK-NEXT: %0 = tfl.add %arg0, %arg0 {fused_activation_function = "NONE"} : tensor<2xf32>
  %0 = "tfl.add"(%v, %v) {fused_activation_function = "NONE"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  // CHECK-NEXT: %1 = tfl.sub %arg0, %arg0 {a = 1 : i64, fused_activation_function = "RELU", z} : tensor<2xf32>
  %1 = tfl.sub %v, %v {z, fused_activation_function = "RELU", a = 1} : tensor<2xf32>
  // CHECK-NEXT: %2 = tfl.mul(%arg0, %arg1) <{fused_activation_function = "NONE"}> {z} : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %2 = tfl.mul(%v, %s) {fused_activation_function = "NONE", z} : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  // CHECK-NEXT: %3 = tfl.div(%arg0, %arg0) <{fused_activation_function = "NONE", newer = true}> : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %3 = tfl.div(%v, %v) <{fused_activation_function = "NONE", newer = true}> : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  // CHECK-NEXT: %4 = tfl.less(%arg0, %arg0) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  %4 = "tfl.less"(%v, %v) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  // CHECK-NEXT: %5 = tfl.logical_and %4, %arg2 : tensor<2xi1>
  %5 = tfl.logical_and %4, %b : tensor<2xi1>
  // CHECK-NEXT: %6 = "tfl.equal"(%arg2, %arg2)
  %6 = "tfl.equal"(%b, %b) : (tensor<2xi1>, tensor<2xi1>) -> tensor<2xi1>
  return
}

// CHECK-LABEL: func @constants
func.func @constants() {
  // CHECK-NEXT: "tfl.pseudo_const"() <{value = dense<0xFF800000> : tensor<f32>}>
  %0 = "tfl.pseudo_const"() <{value = dense<0xFF800000> : tensor<f32>}> : () -> tensor<f32>
  // CHECK-NEXT: -> tensor<2x!quant.uniform<i8<-127:127>:f32:0, {0.0078125018626451492,2.500000e-01}>>
  %1 = "tfl.pseudo_qconst"() <{qtype = tensor<2x!quant.uniform<i8<-127:127>:f32:0, {0.0078125018626451492,2.500000e-01}>>, value = dense<[1, -2]> : tensor<2xi8>}> : () -> tensor<2x!quant.uniform<i8<-127:127>:f32:0, {0.0078125018626451492,2.500000e-01}>>
  // CHECK-NEXT: "tfl.no_value"() <{value}> : () -> none
  %2 = "tfl.no_value"() <{value}> : () -> none
  // CHECK-NEXT: s_param = #tfl.sparsity_parameter<[0], [], <DENSE, 2, [], []>>
  %3 = "tfl.pseudo_sparse_const"() <{compressed_data = dense<1.0> : tensor<2xf32>, s_param = #tfl.sparsity_parameter<[0], [], <DENSE, 2, [], []>>, value = dense<0.0> : tensor<2xf32>}> : () -> tensor<2xf32>
  return
}

// CHECK-LABEL: func @control_flow
func.func @control_flow(%c: tensor<i1>, %v: tensor<1xf32>) {
  // CHECK: "tfl.while"(%arg1) <{is_stateless = true}> ({
  // CHECK: }) : (tensor<1xf32>) -> tensor<?xf32>
  %0 = "tfl.while"(%v) <{is_stateless = true}> ({
  ^bb0(%x: tensor<*xf32>):
    "tfl.yield"(%c) : (tensor<i1>) -> ()
  }, {
  ^bb0(%x: tensor<?xf32>):
    "tfl.yield"(%x) : (tensor<?xf32>) -> ()
  }) : (tensor<1xf32>) -> tensor<?xf32>
  // CHECK: "tfl.if"(%arg0) ({
  // CHECK-NEXT: "tfl.yield"() : () -> ()
  // CHECK-NEXT: }, {
  // CHECK-NEXT: }) : (tensor<i1>) -> ()
  "tfl.if"(%c) ({
    "tfl.yield"() : () -> ()
  }, {
  }) : (tensor<i1>) -> ()
  return
}

// CHECK-LABEL: func @control_nodes
func.func @control_nodes(%v: tensor<2xf32>) {
  // CHECK-NEXT: %outputs, %control = tfl.control_node controls "tfl.neg"(%arg0) : (tensor<2xf32>) -> tensor<2xf32>
  %0, %first = tfl.control_node controls "tfl.neg"(%v) : (tensor<2xf32>) -> tensor<2xf32>
  // CHECK-NEXT: %outputs_0:2, %control_1 = tfl.control_node(%control) controls "tfl.unique"(%outputs)
  %1:2, %second = tfl.control_node(%first) controls "tfl.unique"(%0) : (tensor<2xf32>) -> (tensor<?xf32>, tensor<2xi32>)
  // CHECK-NEXT: %control_2 = tfl.control_node(%control, %control_1) {
  // CHECK-NEXT: "tfl.yield"() : () -> ()
  // CHECK-NEXT: } {note}
  %third = tfl.control_node(%first, %second) {} {note}
  return
}

// CHECK-LABEL: func @others
func.func @others(%v: tensor<2xf32>, %k: tensor<i32>) {
  // CHECK-NEXT: %values, %indices = "tfl.topk_v2"
  %0:2 = "tfl.topk_v2"(%v, %k) : (tensor<2xf32>, tensor<i32>) -> (tensor<?xf32>, tensor<?xi32>)
  // CHECK-NEXT: custom_option = #tfl<const_bytes : "0x0A0B">}> : (tensor<2xf32>) -> tensor<!tf_type.variant<tensor<?xf32>>>
  %1 = "tfl.custom"(%v) <{custom_code = "FlexList", custom_option = #tfl<const_bytes : "0x0A0B">}> : (tensor<2xf32>) -> tensor<!tf_type.variant<tensor<?xf32>>>
  // CHECK-NEXT: "tfl.of_a_later_release"(%arg0) <{mode = #tfl<mirror_pad_attr REFLECT>}>
  "tfl.of_a_later_release"(%v) <{mode = #tfl<mirror_pad_attr REFLECT>}> : (tensor<2xf32>) -> ()
  // CHECK-NEXT: quant.qcast %arg0 : tensor<2xf32> to tensor<2x!quant.uniform<u8:f32, 2.000000e+00:128>>
  %2 = quant.qcast %v : tensor<2xf32> to tensor<2x!quant.uniform<u8:f32, 2.000000e+00:128>>
  return
}
