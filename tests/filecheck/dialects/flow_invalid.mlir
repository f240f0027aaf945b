// RUN: kernelgen-opt %s -split-input-file -verify-diagnostics

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{tensor<?xf32> needs 1 dynamic sizes, not 0}}
  %0 = flow.dispatch @e::@f(%t) : (tensor<?xf32>) -> tensor<f32>
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs 1 dynamic sizes for 'outputs', not 0}}
  %0 = "flow.dispatch"() <{entry_points = [@e::@f], operandSegmentSizes = array<i32: 0, 0, 0, 0>}> : () -> tensor<?xf32>
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{can only be tied to one of the operands}}
  %0 = flow.dispatch @e::@f(%s) : (tensor<4xf32>) -> %t
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{ties a result to a missing operand}}
  %0 = "flow.dispatch"() <{entry_points = [@e::@f], operandSegmentSizes = array<i32: 0, 0, 0, 0>, tied_operands = [0 : index]}> : () -> tensor<f32>
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs at most one of 'tied_operands' for each result}}
  "flow.dispatch"() <{entry_points = [@e::@f], operandSegmentSizes = array<i32: 0, 0, 0, 0>, tied_operands = [-1 : index]}> : () -> ()
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs at least one symbol in 'entry_points'}}
  "flow.dispatch"() : () -> ()
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{expected a symbol}}
  flow.dispatch 4() : () -> ()
  util.return
}

// -----

flow.executable @e {
  flow.executable.export @f workgroups(%n: index) -> (index, index, index) {
    flow.return %n, %n, %n : index, index, index
  }
}
util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{has a workload of 2, but its export takes 1}}
  flow.dispatch @e::@f[%n, %n]() : () -> ()
  util.return
}

// -----

// expected-error@+1 {{must be directly inside a 'flow.executable'}}
flow.executable.export @f

// -----

flow.executable @e {
  // expected-error@+1 {{has a region that returns (index), not (index, index, index)}}
  flow.executable.export @f workgroups(%n: index) -> (index, index, index) {
    flow.return %n : index
  }
}

// -----

flow.executable @e {
  // expected-error@+1 {{expected '-> (index, index, index)'}}
  flow.executable.export @f workgroups() -> index {
  }
}

// -----

flow.executable @e {
  flow.executable.export @f
  // expected-error@+1 {{redefinition of symbol named 'f'}}
  flow.executable.export @g as("f")
}

// -----

// expected-error@+1 {{must be directly inside a 'flow.executable'}}
flow.executable_end

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{returns (tensor<4xf32>), but its region gives (tensor<f32>)}}
  %0 = flow.dispatch.region -> (tensor<f32>) { flow.return %s : tensor<4xf32> }
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs a region with a block}}
  "flow.dispatch.workgroups"() <{operandSegmentSizes = array<i32: 0, 0, 0, 0>}> ({}, {}) : () -> ()
  util.return
}

// -----

util.func @f(%b: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>) {
  // expected-error@+1 {{needs 1 dynamic sizes for 'source', not 0}}
  %0 = flow.dispatch.tie_shape %b : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>
  util.return
}

// -----

// expected-error@+1 {{ties a result to a missing operand}}
"flow.func"() <{function_type = () -> i32, sym_name = "f", tied_operands = [0 : index]}> ({}) : () -> ()

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs 1 dynamic sizes for 'arguments', not 0}}
  "flow.call"(%t) <{callee = @g, operandSegmentSizes = array<i32: 1, 0, 0>}> : (tensor<?xf32>) -> ()
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs a value of its result's type}}
  %0 = "flow.tensor.constant"() <{value = dense<1> : tensor<i32>}> : () -> tensor<f32>
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs 1 dynamic sizes for 'source', not 0}}
  %0 = flow.tensor.tie_shape %t : tensor<?xf32>
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs tensors of one element type}}
  %0 = flow.tensor.reshape %s : tensor<4xf32> -> tensor<4xi32>
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs 1 dynamic sizes for 'result', not 0}}
  %0 = flow.tensor.bitcast %s : tensor<4xf32> -> tensor<?xi32>
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs 1 dynamic sizes for 'source', not 0}}
  %0 = flow.tensor.encode %t : tensor<?xf32> -> tensor<4xf32>
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs 1 indices, not 0}}
  %0 = flow.tensor.load %s : tensor<4xf32>
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs 1 indices, not 2}}
  %0 = flow.tensor.store %x, %s[%n, %n] : tensor<4xf32>
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs 1 dynamic sizes for 'result', not 0}}
  %0 = flow.tensor.alloca : tensor<?xf32>
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs 0 dynamic sizes for 'result', not 1}}
  %0 = flow.tensor.empty : tensor<4xf32>{%n}
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs 'value' to be i32, not f32}}
  %0 = "flow.tensor.splat"(%x) : (f32) -> tensor<4xi32>
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs 1 dynamic sizes for 'source', not 0}}
  %0 = flow.tensor.clone %t : tensor<?xf32>
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{requires attribute 'target'}}
  %0 = "flow.tensor.barrier"(%s) : (tensor<4xf32>) -> tensor<4xf32>
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs 1 dynamic sizes for 'source', not 0}}
  %0 = flow.tensor.transfer %t : tensor<?xf32> to "gpu"
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs 1 lengths, not 2}}
  %0 = flow.tensor.slice %s[%n for %n, %n] : tensor<4xf32> -> tensor<2xf32>
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs 1 indices, not 0}}
  %0 = flow.tensor.update %s, %t[] : tensor<4xf32> -> %t as tensor<?xf32>{%n}
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{can only be tied to the target}}
  %0 = flow.tensor.update %s, %t[%n] : tensor<4xf32> -> %s as tensor<?xf32>{%n}
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs 1 dynamic sizes, not 0}}
  flow.tensor.trace "t" = [%t : tensor<?xf32>]
  util.return
}

// -----

util.func @f(%key: !util.buffer, %at: i64) {
  // expected-error@+1 {{needs 1 dynamic sizes for 'result', not 0}}
  %0 = flow.parameter.load %key[%at] : tensor<?xf32>
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %key: !util.buffer, %at: i64) {
  // expected-error@+1 {{needs 1 dynamic sizes for 'source', not 0}}
  %0 = flow.parameter.write %t -> %key[%at] : tensor<?xf32>
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %c: !flow.channel) {
  // expected-error@+1 {{needs 1 dynamic sizes for 'target', not 0}}
  %0 = flow.collective.all_gather f32, %t, %t, %c : (tensor<?xf32>, tensor<?xf32>, !flow.channel) -> %t as tensor<?xf32>
  util.return
}
