// RUN: kernelgen-opt %s -p lmhlo-to-tfrt-while | filecheck %s

// The predicate comes first, then what the condition captures, then what the body does. An op's
// regions count before its operands. A constant that is still used outside stays there.
// CHECK: func @while_cond(%arg0: memref<i1>, %arg1: memref<1xf32>, %arg2: f32, %arg3: memref<2xf32>, %arg4: memref<i32>) -> i1 {
// CHECK-NEXT: "lmhlo.negate"(%arg1, %arg1)
// CHECK-NEXT: %0 = memref.load %arg0[] : memref<i1>
// CHECK-NEXT: return %0 : i1
// CHECK: func @while_body(
// CHECK-SAME: -> (memref<i1>, memref<1xf32>, f32, memref<2xf32>, memref<i32>, i1) {
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: "lmhlo.case"(%arg4)
// CHECK-NEXT: memref.store %arg2, %arg3[%c1]
// CHECK-NEXT: "lmhlo.terminator"
// CHECK: %0 = tfrt.call @while_cond(%arg0, %arg1, %arg2, %arg3, %arg4)
// CHECK-NEXT: return %arg0, %arg1, %arg2, %arg3, %arg4, %0
// CHECK: func @main
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %0 = tfrt.call @while_cond(%arg4, %arg3, %arg2, %arg1, %arg0)
// CHECK-NEXT: %1:5 = tfrt.while %0 @while_body(%arg4, %arg3, %arg2, %arg1, %arg0) parallel_iterations(1)
// CHECK-NEXT: memref.store %arg2, %arg1[%c1]
// CHECK-NEXT: "lmhlo.terminator"
func.func @main(%i: memref<i32>, %b: memref<2xf32>, %x: f32, %a: memref<1xf32>, %p: memref<i1>) {
  %c1 = arith.constant 1 : index
  "lmhlo.while"(%p) ({
    "lmhlo.negate"(%a, %a) : (memref<1xf32>, memref<1xf32>) -> ()
    "lmhlo.terminator"() : () -> ()
  }, {
    "lmhlo.case"(%i) ({
      memref.store %x, %b[%c1] : memref<2xf32>
      "lmhlo.terminator"() : () -> ()
    }) : (memref<i32>) -> ()
    "lmhlo.terminator"() : () -> ()
  }) : (memref<i1>) -> ()
  memref.store %x, %b[%c1] : memref<2xf32>
  "lmhlo.terminator"() : () -> ()
}
