// RUN: kernelgen-opt %s -split-input-file -verify-diagnostics

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{'tfl.while' op has 1 operands but 0 results}}
  "tfl.while"(%v) ({
  ^bb0(%x: tensor<2xf32>):
    "tfl.yield"(%c) : (tensor<i1>) -> ()
  }, {
  ^bb0(%x: tensor<2xf32>):
    "tfl.yield"(%v) : (tensor<2xf32>) -> ()
  }) : (tensor<2xf32>) -> ()
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{needs 1 arguments in each region, not 0}}
  %0 = "tfl.while"(%v) ({
    "tfl.yield"(%c) : (tensor<i1>) -> ()
  }, {
  ^bb0(%x: tensor<2xf32>):
    "tfl.yield"(%v) : (tensor<2xf32>) -> ()
  }) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{needs its condition to yield one value, not 2}}
  %0 = "tfl.while"(%v) ({
  ^bb0(%x: tensor<2xf32>):
    "tfl.yield"(%c, %v) : (tensor<i1>, tensor<2xf32>) -> ()
  }, {
  ^bb0(%x: tensor<2xf32>):
    "tfl.yield"(%v) : (tensor<2xf32>) -> ()
  }) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{needs its body to yield 1 values, not 0}}
  %0 = "tfl.while"(%v) ({
  ^bb0(%x: tensor<2xf32>):
    "tfl.yield"(%c) : (tensor<i1>) -> ()
  }, {
  ^bb0(%x: tensor<2xf32>):
    "tfl.yield"() : () -> ()
  }) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{needs each region to end in 'tfl.yield'}}
  %0 = "tfl.while"(%v) ({
  ^bb0(%x: tensor<2xf32>):
    "tfl.yield"(%c) : (tensor<i1>) -> ()
  }, {
  ^bb0(%x: tensor<2xf32>):
    "tf.Yield"(%v) : (tensor<2xf32>) -> ()
  }) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{has value #0 as tensor<3xf32> in its condition but as tensor<2xf32> in its body}}
  %0 = "tfl.while"(%v) ({
  ^bb0(%x: tensor<3xf32>):
    "tfl.yield"(%c) : (tensor<i1>) -> ()
  }, {
  ^bb0(%x: tensor<2xf32>):
    "tfl.yield"(%v) : (tensor<2xf32>) -> ()
  }) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{Expected 2 regions, but got 0}}
  "tfl.while"() : () -> ()
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{'tfl.if' op needs exactly one block in each region}}
  %0 = "tfl.if"(%c) ({
    "tfl.yield"(%v) : (tensor<2xf32>) -> ()
  }, {
  }) : (tensor<i1>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{'tfl.if' op has 0 results but yields 1}}
  "tfl.if"(%c) ({
    "tfl.yield"(%v) : (tensor<2xf32>) -> ()
  }, {
  }) : (tensor<i1>) -> ()
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{Expected 1 operand, but got 0}}
  "tfl.if"() ({
    "tfl.yield"() : () -> ()
  }, {
  }) : () -> ()
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{'tfl.yield' op must be the last operation}}
  "tfl.yield"() : () -> ()
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{property 'value' expected in operation 'tfl.pseudo_const'}}
  %0 = "tfl.pseudo_const"() : () -> tensor<2xf32>
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{'tfl.pseudo_sparse_const' op has no operands and one result}}
  %0 = "tfl.pseudo_sparse_const"(%v) {value = dense<0.0> : tensor<2xf32>} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{property 'qtype' expected in operation 'tfl.pseudo_qconst'}}
  %0 = "tfl.pseudo_qconst"() {value = dense<1> : tensor<i8>} : () -> tensor<!quant.uniform<i8:f32, 1.0>>
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{'tfl.pseudo_sparse_qconst' op requires attribute 'qtype'}}
  %0 = "tfl.pseudo_sparse_qconst"() {value = dense<1> : tensor<i8>} : () -> tensor<!quant.uniform<i8:f32, 1.0>>
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{result 'output' at position 0 does not verify: tensor<2xf32> should be of base attribute none_type}}
  %0 = "tfl.no_value"() {value} : () -> tensor<2xf32>
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{'tfl.add' op has two operands and one result}}
  %0 = tfl.add %v {fused_activation_function = "NONE"} : tensor<2xf32>
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{expected 2 operand types, but got 1}}
  %0 = tfl.less(%v, %v) : (tensor<2xf32>) -> tensor<2xi1>
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{'tfl.custom' op requires attribute 'custom_option'}}
  "tfl.custom"() {custom_code = "Mine"} : () -> ()
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{has results (!tfl.control), but needs (tensor<2xf32>, !tfl.control)}}
  %0 = "tfl.control_node"() ({
    "tfl.yield"(%v) : (tensor<2xf32>) -> ()
  }) : () -> !tfl.control
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{takes only !tfl.control}}
  %0 = "tfl.control_node"(%v) ({
    "tfl.yield"() : () -> ()
  }) : (tensor<2xf32>) -> !tfl.control
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{expected an op in generic form}}
  %0:2 = tfl.control_node controls tfl.pow %v, %v : tensor<2xf32>
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{'quant.qcast' op has the wrong number of operands}}
  %0 = "quant.qcast"() : () -> tensor<2xf32>
  return
}
