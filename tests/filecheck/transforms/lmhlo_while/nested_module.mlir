// RUN: xdsl-opt %s -p lmhlo-to-tfrt-while | filecheck %s

// CHECK: module @inner {
// CHECK-NEXT: func private @while_cond()
// CHECK-NEXT: func @while_cond_0(
// CHECK: func @while_body(
// CHECK: func @main
// CHECK-NEXT: tfrt.call @while_cond_0(

builtin.module {
builtin.module @inner {
func.func private @while_cond()
func.func @main(%p: memref<i1>) {
  "lmhlo.while"(%p) ({
    "lmhlo.terminator"() : () -> ()
  }, {
    "lmhlo.terminator"() : () -> ()
  }) : (memref<i1>) -> ()
  "func.return"() : () -> ()
}
}
}
