// RUN: xdsl-opt %s -p lmhlo-to-tfrt-while | filecheck %s

// CHECK: func @while_cond(%arg0: memref<1xi1>) -> i1 {
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: memref.load %arg0[%c0] : memref<1xi1>

func.func @main(%p: memref<1xi1>) {
  "lmhlo.while"(%p) ({
    "lmhlo.terminator"() : () -> ()
  }, {
    "lmhlo.terminator"() : () -> ()
  }) : (memref<1xi1>) -> ()
  "func.return"() : () -> ()
}
