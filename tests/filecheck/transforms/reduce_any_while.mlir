// RUN: kernelgen-opt %s -p reduce-while --split-input-file | filecheck %s
// RUN: kernelgen-opt %s --reduce-while --split-input-file -verify-diagnostics
// RUN: xdsl-opt %s -p reduce-while --split-input-file | kernelgen-opt --split-input-file | filecheck %s

// What enters an `scf.while` and what leaves it are two lists.

// CHECK-LABEL: @two_lists
// CHECK:       scf.while (%[[I:.*]] = %arg0) : (i32) -> i32 {
// CHECK-NEXT:    %[[GO:.*]] = arith.cmpi slt, %[[I]], %arg1
// CHECK-NEXT:    scf.condition(%[[GO]]) %[[I]] : i32
// CHECK-NEXT:  } do {
// CHECK-NEXT:  ^bb0(%[[J:[^:]*]]: i32):
// CHECK-NEXT:    %[[NEXT:.*]] = arith.addi %[[J]], %arg1
// CHECK-NEXT:    scf.yield %[[NEXT]] : i32
func.func @two_lists(%x: i32, %n: i32) -> i32 {
  // expected-remark @+2 {{loop reduced from 2 values to 1: dropped #1}}
  // expected-remark @+1 {{loop reduced from 3 results to 1: dropped #0, #2}}
  %r:3 = scf.while (%i = %x, %sum = %x) : (i32, i32) -> (i32, i32, i32) {
    %go = arith.cmpi slt, %i, %n : i32
    %twice = arith.addi %sum, %sum : i32
    scf.condition(%go) %twice, %i, %x : i32, i32, i32
  } do {
  ^bb0(%s: i32, %j: i32, %unused: i32):
    %next = arith.addi %j, %n : i32
    scf.yield %next, %s : i32, i32
  }
  return %r#1 : i32
}

// -----

// A value that only bounds an inner loop is live. A dead one goes through a branch.

// CHECK-LABEL: @nest
// CHECK:       affine.for %{{.*}} = 0 to %arg0 iter_args(%[[BOUND:[^ ]*]] = %arg0) -> (index) {
// CHECK-NEXT:    scf.for %{{.*}} = %arg0 to %[[BOUND]] step %arg0 {
// CHECK-NEXT:      memref.store
// CHECK-NEXT:    }
// CHECK-NEXT:    %[[NEW:.*]] = scf.if %arg2 -> (index) {
// CHECK:         affine.yield %[[NEW]] : index
func.func @nest(%n: index, %out: memref<?xf32>, %flag: i1, %x: f32) {
  // expected-remark @+1 {{dropped #0; kept #1 for the loop condition}}
  %r:2 = affine.for %i = 0 to %n iter_args(%junk = %x, %bound = %n) -> (f32, index) {
    // expected-remark @+1 {{loop reduced from 1 value to 0}}
    %inner = scf.for %j = %n to %bound step %n iter_args(%a = %junk) -> f32 {
      memref.store %x, %out[%j] : memref<?xf32>
      %loaded = memref.load %out[%i] : memref<?xf32>
      %b = arith.addf %a, %loaded : f32
      scf.yield %b : f32
    }
    %new:2 = scf.if %flag -> (f32, index) {
      scf.yield %inner, %i : f32, index
    } else {
      scf.yield %junk, %bound : f32, index
    }
    affine.yield %new#0, %new#1 : f32, index
  }
  return
}

// -----

// A condition that forwards the values, and an attribute with an entry for each.

// CHECK-LABEL: @forwarding
// CHECK:       "tf.WhileRegion"(%arg0)
// CHECK:       "tf.Yield"(%{{[^,]*}}, %{{[^,]*}}) : (tensor<i1>, tensor<i32>) -> ()
// CHECK:       {T = [i32]} : (tensor<i32>) -> tensor<i32>
func.func @forwarding(%n: tensor<i32>, %x: tensor<f32>) -> tensor<i32> {
  // expected-remark @+1 {{loop reduced from 2 values to 1: dropped #0}}
  %r:2 = "tf.WhileRegion"(%x, %n) <{is_stateless = false}> ({
  ^bb0(%junk: tensor<f32>, %i: tensor<i32>):
    %go = "tf.Less"(%i, %n) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tf.Yield"(%go, %junk, %i) : (tensor<i1>, tensor<f32>, tensor<i32>) -> ()
  }, {
  ^bb0(%junk: tensor<f32>, %i: tensor<i32>):
    %more = "tf.Exp"(%junk) : (tensor<f32>) -> tensor<f32>
    %next = "tf.AddV2"(%i, %n) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tf.Yield"(%more, %next) : (tensor<f32>, tensor<i32>) -> ()
  }) {T = [f32, i32]} : (tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
  return %r#1 : tensor<i32>
}
