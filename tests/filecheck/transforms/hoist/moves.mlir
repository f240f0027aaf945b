// RUN: kernelgen-opt %s --allow-unregistered-dialect -p iree-flow-hoist-unstreamable-ops | filecheck %s
// RUN: kernelgen-opt %s --allow-unregistered-dialect -p iree-flow-hoist-unstreamable-ops,iree-flow-hoist-unstreamable-ops | filecheck %s

// CHECK-LABEL: @shape_arithmetic
// CHECK-NEXT: arith.constant 1
// CHECK-NEXT: arith.constant 2
// CHECK-NEXT: arith.divui
// CHECK-NEXT: hal.buffer_view.dim
// CHECK-NEXT: @e::@a
// CHECK-NEXT: flow.tensor.reshape
// CHECK-NEXT: @e::@b
// CHECK-NEXT: util.return
util.func @shape_arithmetic(%n: index, %v: !hal.buffer_view) {
  %c1 = arith.constant 1 : index
  %a = flow.dispatch @e::@a() : () -> tensor<4xf32>
  %c2 = arith.constant 2 : index
  %half = arith.divui %n, %n : index
  %r = flow.tensor.reshape %a : tensor<4xf32> -> tensor<?xf32>{%half}
  %d = hal.buffer_view.dim<%v : !hal.buffer_view>[0] : index
  flow.dispatch @e::@b[%d](%r) : (tensor<?xf32>{%half}) -> ()
  util.return
}

// Two chains that each wait for a value share their streams.
// CHECK-LABEL: @read_backs
// CHECK-NEXT: @e::@a
// CHECK-NEXT: @e::@c
// CHECK-NEXT: flow.tensor.load
// CHECK-NEXT: flow.tensor.load
// CHECK-NEXT: @e::@b
// CHECK-NEXT: @e::@d
func.func @read_backs() {
  %a = flow.dispatch @e::@a() : () -> tensor<i32>
  %x = flow.tensor.load %a : tensor<i32>
  flow.dispatch @e::@b(%x) : (i32) -> ()
  %c = flow.dispatch @e::@c() : () -> tensor<i32>
  %y = flow.tensor.load %c : tensor<i32>
  flow.dispatch @e::@d(%y) : (i32) -> ()
  return
}

// CHECK-LABEL: @every_streamable_op
// CHECK-NEXT: arith.constant
// CHECK-NEXT: flow.tensor.splat
// CHECK-NEXT: flow.tensor.clone
// CHECK-NEXT: flow.tensor.slice
// CHECK-NEXT: flow.tensor.update
// CHECK-NEXT: flow.tensor.bitcast
// CHECK-NEXT: flow.tensor.empty
// CHECK-NEXT: flow.tensor.transfer
// CHECK-NEXT: flow.tensor.tie_shape
// CHECK-NEXT: shapex.tie_shape
// CHECK-NEXT: flow.dispatch.region
// CHECK: flow.dispatch.workgroups
// CHECK: flow.tensor.load
func.func @every_streamable_op(%x: f32, %i: index, %t: tensor<4xf32>, %shape: !shapex.ranked_shape<[4]>) {
  %0 = flow.tensor.splat %x : tensor<4xf32>
  %read = flow.tensor.load %0[%i] : tensor<4xf32>
  %1 = flow.tensor.clone %0 : tensor<4xf32>
  %2 = flow.tensor.slice %0[%i for %i] : tensor<4xf32> -> tensor<2xf32>
  %3 = flow.tensor.update %2, %0[%i] : tensor<2xf32> -> %0 as tensor<4xf32>
  %4 = flow.tensor.bitcast %0 : tensor<4xf32> -> tensor<4xi32>
  %5 = flow.tensor.empty : tensor<4xf32>
  %6 = flow.tensor.transfer %t : tensor<4xf32> to "gpu"
  %7 = flow.tensor.tie_shape %t : tensor<4xf32>
  %8 = shapex.tie_shape %t, %shape : tensor<4xf32>, !shapex.ranked_shape<[4]>
  %9 = flow.dispatch.region -> (tensor<4xf32>) {
    flow.return %0 : tensor<4xf32>
  }
  %10 = flow.dispatch.workgroups() : () -> tensor<f32> =
      (%out: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<f32>>) {
    %one = arith.constant dense<1.0> : tensor<f32>
    iree_tensor_ext.dispatch.tensor.store %one, %out, offsets = [], sizes = [], strides = [] : tensor<f32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<f32>>
    flow.return
  }
  %c = arith.constant 0 : index
  return
}

// CHECK-LABEL: @pure_ops_cross_effects
// CHECK-NEXT: "my.first"
// CHECK-NEXT: arith.constant 2
// CHECK-NEXT: arith.divui
// CHECK-NEXT: @e::@a
// CHECK-NEXT: "my.second"
// CHECK-NEXT: @e::@b
func.func @pure_ops_cross_effects(%n: index) {
  "my.first"() : () -> ()
  flow.dispatch @e::@a() : () -> ()
  "my.second"() : () -> ()
  %c2 = arith.constant 2 : index
  %half = arith.divui %n, %c2 : index
  flow.dispatch @e::@b[%half]() : () -> ()
  return
}

// A streamable op with effects keeps its place, and its stream may grow.
// CHECK-LABEL: @joins_a_call
// CHECK-NEXT: flow.call
// CHECK-NEXT: @e::@a
// CHECK-NEXT: arith.remui
flow.func private @queued()
func.func @joins_a_call(%n: index) {
  flow.call @queued() : () -> ()
  %r = arith.remui %n, %n : index
  flow.dispatch @e::@a() : () -> ()
  return
}

util.global private @weights = dense<1.0> : tensor<4xf32>
func.func private @square(%n: index) -> index {
  %0 = arith.muli %n, %n : index
  return %0 : index
}

// CHECK-LABEL: @without_effects
// CHECK-NEXT: util.global.load immutable
// CHECK-NEXT: call @square
// CHECK-NEXT: hal.tensor.import
// CHECK-NEXT: scf.for
// CHECK: @e::@a
// CHECK-NEXT: @e::@b
func.func @without_effects(%n: index, %v: !hal.buffer_view) {
  flow.dispatch @e::@a() : () -> ()
  %w = util.global.load immutable @weights : tensor<4xf32>
  %s = call @square(%n) : (index) -> index
  %t = hal.tensor.import %v : !hal.buffer_view -> tensor<4xf32>
  scf.for %i = %n to %s step %n {
  }
  flow.dispatch @e::@b(%w, %t) : (tensor<4xf32>, tensor<4xf32>) -> ()
  return
}

// CHECK-LABEL: @every_block
// CHECK: ^bb1:
// CHECK-NEXT: arith.constant 1
// CHECK-NEXT: @e::@a
// CHECK-NEXT: "my.region"
// CHECK-NEXT: arith.constant 2
// CHECK-NEXT: @e::@b
// CHECK-NEXT: "my.end"
// CHECK: cf.cond_br
func.func @every_block(%p: i1) {
  cf.br ^loop
^loop:
  flow.dispatch @e::@a() : () -> ()
  "my.region"() ({
    flow.dispatch @e::@b() : () -> ()
    %c2 = arith.constant 2 : index
    "my.end"() : () -> ()
  }) : () -> ()
  %c1 = arith.constant 1 : index
  cf.cond_br %p, ^loop, ^exit
^exit:
  return
}

// CHECK-LABEL: @no_terminator
// CHECK-NEXT: arith.constant
// CHECK-NEXT: flow.dispatch
module @no_terminator {
  flow.dispatch @e::@a() : () -> ()
  %c1 = arith.constant 1 : index
}
