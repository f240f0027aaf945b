// RUN: kernelgen-opt %s | kernelgen-opt | filecheck %s
// RUN: kernelgen-opt %s -mlir-print-op-generic | kernelgen-opt -print-op-custom | filecheck %s

func.func @twice(%x: i32) -> i32 {
  %0 = tfrt.add.i32 %x, %x
  tfrt.return %0 : i32
}

func.func private @step(i32) -> (i32, i1)

// CHECK-LABEL: func @constants
// CHECK-NEXT: tfrt.constant.i1 true
// CHECK-NEXT: tfrt.constant.i32 -1 {note}
// CHECK-NEXT: tfrt.constant.ui64 18446744073709551615
// CHECK-NEXT: tfrt.constant.f32 0x7FC00001
// CHECK-NEXT: tfrt.constant.f64 -0.000000e+00
// CHECK-NEXT: tfrt.constant.complex64 1.000000e+00, 2.500000e+00
func.func @constants() {
  %0 = tfrt.constant.i1 1
  %1 = tfrt.constant.i32 -1 {note}
  %2 = tfrt.constant.ui64 18446744073709551615
  %3 = tfrt.constant.f32 0x7FC00001
  %4 = tfrt.constant.f64 -0.0
  %5 = tfrt.constant.complex64 1.0, 2.5
  tfrt.return
}

// CHECK-LABEL: func @calls
// CHECK-NEXT: %0 = tfrt.call @twice(%arg1) : (i32) -> i32
// CHECK-NEXT: %1 = tfrt.cond %arg0 @twice @twice(%0) : (i32) -> (i32)
// CHECK-NEXT: %2 = tfrt.case %1 [@twice, @twice](%1) : (i32) -> (i32)
// CHECK-NEXT: %3 = tfrt.once @twice(%2) : (i32) -> (i32)
// CHECK-NEXT: %4 = tfrt.while %arg0 @step(%3) parallel_iterations(4) : (i32) -> (i32)
// CHECK-NEXT: %5 = tfrt.while %arg0 @step(%4) : (i32) -> (i32)
// CHECK-NEXT: %6 = tfrt.new.chain
// CHECK-NEXT: %7 = tfrt.merge.chains %5, %6 : i32, !tfrt.chain
// CHECK-NEXT: %8 = tfrt.print.i32 %5, %7
// CHECK-NEXT: tfrt.return %8 : !tfrt.chain
func.func @calls(%p: i1, %x: i32) -> !tfrt.chain {
  %0 = tfrt.call @twice(%x) : (i32) -> (i32)
  %1 = tfrt.cond %p @twice @twice (%0) : (i32) -> (i32)
  %2 = tfrt.case %1 [@twice, @twice] (%1) : (i32) -> (i32)
  %3 = tfrt.once @twice(%2) : (i32) -> (i32)
  %4 = tfrt.while %p @step(%3) parallel_iterations(4) : (i32) -> (i32)
  %5 = tfrt.while %p @step(%4) : (i32) -> (i32)
  %6 = tfrt.new.chain
  %7 = tfrt.merge.chains %5, %6 : i32, !tfrt.chain
  %8 = tfrt.print.i32 %5, %7
  tfrt.return %8 : !tfrt.chain
}

// A region's arguments go by the names of the operands, unless two would get the same name.
// CHECK-LABEL: func @regions
// CHECK-NEXT: %0:2 = tfrt.repeat.i32 %arg1, %arg0, %arg1 attributes {note} : i1, i32 {
// CHECK-NEXT: %[[SUM:.*]] = tfrt.add.i32 %arg1, %arg1
// CHECK-NEXT: tfrt.return %arg0, %[[SUM]] : i1, i32
// CHECK: %1 = tfrt.if %arg0, %0#1, %arg1 : (i32, i32) -> (i32) {
// CHECK-NEXT: tfrt.return %0#1 : i32
// CHECK-NEXT: } else {
// CHECK-NEXT: tfrt.return %arg1 : i32
// CHECK: tfrt.if %arg0 : () -> () {
// CHECK: } else {
// CHECK-NEXT: tfrt.return
// CHECK: "tfrt.repeat.i32"(%arg1, %1, %1)
func.func @regions(%p: i1, %x: i32) {
  %r:2 = tfrt.repeat.i32 %x, %p, %x attributes {note} : i1, i32 {
    %r = tfrt.add.i32 %x, %x
    tfrt.return %p, %r : i1, i32
  }
  %y = tfrt.if %p, %r#1, %x : (i32, i32) -> i32 {
    tfrt.return %r#1 : i32
  } else {
    tfrt.return %x : i32
  }
  tfrt.if %p : () -> () {
    tfrt.return
  }
  %z:2 = "tfrt.repeat.i32"(%x, %y, %y) ({
  ^bb0(%a: i32, %b: i32):
    tfrt.return %b, %a : i32, i32
  }) : (i32, i32, i32) -> (i32, i32)
  tfrt.return
}
