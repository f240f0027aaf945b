// RUN: kernelgen-opt %s -split-input-file | filecheck %s

// CHECK-LABEL: func.func @old(
// CHECK: call @older(%arg0)
// CHECK: func.func private @older(i32)
func @old(%a: i32) {
  call @older(%a) : (i32) -> ()
  return
}
builtin.func private @older(i32)

// -----

// Before properties existed, they were attributes.
// CHECK: "memref.alloc"() <{alignment = 8 : i64, operandSegmentSizes = array<i32: 0, 0>}> :
%0 = "memref.alloc"() {alignment = 8 : i64, operand_segment_sizes = array<i32: 0, 0>} : () -> memref<2xf32>

// -----

// Later versions spell leftover properties in angle brackets, and refuse them in the dictionary.
// CHECK: "func.call"() <{callee = @later, no_inline}>
func.func @later() {
  call @later() <no_inline> : () -> ()
  return
}

// -----

// The custom form would lose these, so they stay generic.
// CHECK: "memref.dealloc"(%arg0) <{from_a_later_mlir}>
// CHECK: "linalg.fill"
// CHECK: arith.addf
// CHECK: "memref.some_new_op"(%arg0) {a = #memref.new<1>} : (memref<f32>) -> !memref.new
func.func @kept(%m: memref<f32>, %x: f32) {
  "memref.dealloc"(%m) <{from_a_later_mlir}> : (memref<f32>) -> ()
  "linalg.fill"(%x, %m) <{operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    linalg.yield %c : f32
  }) : (f32, memref<f32>) -> ()
  %0 = "memref.some_new_op"(%m) {a = #memref.new<1>} : (memref<f32>) -> !memref.new
  return
}

// -----

// CHECK: vector.mask %arg1 { vector.reduction <add>, %arg0 : vector<4xf32> into f32 } : vector<4xi1> -> f32
func.func @masked(%v: vector<4xf32>, %k: vector<4xi1>) {
  %0 = vector.mask %k {
    %sum = vector.reduction <add>, %v : vector<4xf32> into f32
    vector.yield %sum : f32
  } : vector<4xi1> -> f32
  return
}

// -----

// xDSL's other dialects are read and written by xDSL.
// CHECK: %0 = llvm.mlir.undef : !llvm.struct<(i32, f32)>
// CHECK: printf.print_format "{}", %0
%u = llvm.mlir.undef : !llvm.struct<(i32, f32)>
printf.print_format "{}", %u : !llvm.struct<(i32, f32)>
