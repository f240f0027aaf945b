// RUN: xdsl-opt %s -p lmhlo-to-tfrt-while | filecheck %s

// CHECK: func private @while_cond()
// CHECK-NEXT: func private @while_body_0()
// CHECK-NEXT: func @while_cond_0(
// CHECK: func @while_body(
// CHECK-NEXT: tfrt.call @while_cond_0(
// CHECK: func @while_cond_1(
// CHECK: func @while_body_2(
// CHECK-NEXT: tfrt.call @while_cond_1(
// CHECK: func @main
// CHECK-NEXT: tfrt.call @while_cond_0(
// CHECK-NEXT: tfrt.while %0 @while_body(
// CHECK-NEXT: tfrt.call @while_cond_1(
// CHECK-NEXT: tfrt.while %2 @while_body_2(

func.func private @while_cond()
func.func private @while_body_0()
func.func @main(%p: memref<i1>) {
  "lmhlo.while"(%p) ({
    "lmhlo.terminator"() : () -> ()
  }, {
    "lmhlo.terminator"() : () -> ()
  }) : (memref<i1>) -> ()
  "lmhlo.while"(%p) ({
    "lmhlo.terminator"() : () -> ()
  }, {
    "lmhlo.terminator"() : () -> ()
  }) : (memref<i1>) -> ()
  "func.return"() : () -> ()
}
