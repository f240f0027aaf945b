// RUN: kernelgen-opt %s -split-input-file -verify-diagnostics

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{property 'value' expected in operation 'tf.Const'}}
  %0 = "tf.Const"() : () -> tensor<2xf32>
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{Expected at least 1 operand, but got 0}}
  "tf.If"() {then_branch = @f, else_branch = @f} : () -> ()
  return
}

// -----

func.func private @g(tensor<2xf32>) -> tensor<2xf32>
func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{property 'else_branch' expected in operation 'tf.If'}}
  %0 = "tf.If"(%c, %v) {then_branch = @g} : (tensor<i1>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{'missing' does not reference a valid function}}
  "tf.If"(%c) {then_branch = @missing, else_branch = @missing} : (tensor<i1>) -> ()
  return
}

// -----

func.func private @g(tensor<2xf32>) -> tensor<2xf32>
func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{needs @g to have 0 arguments and 1 results}}
  %0 = "tf.If"(%c) {then_branch = @g, else_branch = @g} : (tensor<i1>) -> tensor<2xf32>
  return
}

// -----

func.func private @g(tensor<2xf32>) -> tensor<2xf32>
func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{'tf.While' op needs @g to have 2 arguments and 1 results}}
  %0:2 = "tf.While"(%v, %v) {cond = @g, body = @g} : (tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{'tf.IfRegion' op needs exactly one block in each region}}
  "tf.IfRegion"(%c) ({
    "tf.Yield"() : () -> ()
  }, {
  }) : (tensor<i1>) -> ()
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{'tf.WhileRegion' op needs its condition to yield one value, not 0}}
  %0 = "tf.WhileRegion"(%v) ({
  ^bb0(%x: tensor<2xf32>):
    "tf.Yield"() : () -> ()
  }, {
  ^bb0(%x: tensor<2xf32>):
    "tf.Yield"(%v) : (tensor<2xf32>) -> ()
  }) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%c: tensor<i1>, %v: tensor<2xf32>) {
  // expected-error @+1 {{'tf.Yield' op must be the last operation}}
  "tf.Yield"() : () -> ()
  return
}
