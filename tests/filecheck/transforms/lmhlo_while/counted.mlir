// RUN: kernelgen-opt %s -p lmhlo-to-tfrt-while --split-input-file | filecheck %s
// RUN: kernelgen-opt %s -lmhlo-to-tfrt-while=remarks=true -split-input-file -verify-diagnostics

// The condition goes, with the loop in it, and needs no predicate.
// CHECK-LABEL: func @zero
// CHECK-NEXT: %0 = tfrt.constant.i32 0
// CHECK-NEXT: %1 = tfrt.repeat.i32 %0, %arg1 : memref<f32> {
// CHECK-NEXT: "lmhlo.tanh"(%arg1, %arg1)
// CHECK-NEXT: tfrt.return %arg1 : memref<f32>
func.func @zero(%a: memref<f32>, %b: memref<f32>) {
  // expected-remark@+1 {{loop lowered to tfrt.repeat.i32 with a count of 0}}
  "lmhlo.while"() ({
    // expected-remark@+1 {{loop removed: the condition of the loop at 12:3 never runs}}
    "lmhlo.while"() ({
      "lmhlo.negate"(%a, %a) : (memref<f32>, memref<f32>) -> ()
      "lmhlo.terminator"() : () -> ()
    }, {
      "lmhlo.terminator"() : () -> ()
    }) : () -> ()
    "lmhlo.terminator"() : () -> ()
  }, {
    "lmhlo.tanh"(%b, %b) : (memref<f32>, memref<f32>) -> ()
    "lmhlo.terminator"() : () -> ()
  }) {trip_count = 0 : i64} : () -> ()
  return
}

// -----

// CHECK-LABEL: func @limits
// CHECK-NEXT: tfrt.constant.i32 2147483647
// CHECK: tfrt.while
func.func @limits(%p: memref<i1>) {
  // expected-remark@+1 {{with a count of 2147483647}}
  "lmhlo.while"(%p) ({
    "lmhlo.terminator"() : () -> ()
  }, {
    "lmhlo.terminator"() : () -> ()
  }) {trip_count = 2147483647 : i64} : (memref<i1>) -> ()
  // expected-remark@+1 {{tfrt.while with @while_cond and @while_body, as its trip count does not fit in i32}}
  "lmhlo.while"(%p) ({
    "lmhlo.terminator"() : () -> ()
  }, {
    "lmhlo.terminator"() : () -> ()
  }) {trip_count = 2147483648 : i64} : (memref<i1>) -> ()
  return
}

// -----

// A repeat holds one block, so a body with several becomes a function.
// CHECK-LABEL: func @while_body(%arg0: i1) {
// CHECK-NEXT: cf.cond_br %arg0, ^bb1, ^bb2
// CHECK-NEXT: ^bb1:
// CHECK-NEXT: return
// CHECK-NEXT: ^bb2:
// CHECK-NEXT: return
// CHECK: tfrt.repeat.i32 %0, %arg1 : i1 {
// CHECK-NEXT: tfrt.call @while_body(%arg1) : (i1) -> ()
// CHECK-NEXT: tfrt.return %arg1 : i1
func.func @blocks(%p: memref<i1>, %which: i1) {
  // expected-remark@+1 {{with a count of 2}}
  "lmhlo.while"(%p) ({
    "lmhlo.terminator"() : () -> ()
  }, {
    cf.cond_br %which, ^left, ^right
  ^left:
    "lmhlo.terminator"() : () -> ()
  ^right:
    "lmhlo.terminator"() : () -> ()
  }) {trip_count = 2 : i64} : (memref<i1>) -> ()
  return
}
