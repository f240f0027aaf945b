// RUN: not xdsl-opt %s -p lmhlo-to-tfrt-while 2>&1 | filecheck %s

// CHECK: condition_count.mlir:8:3: error: cannot lower this loop: it needs one condition buffer, but has 2
// CHECK: condition_count.mlir:13:3: error: cannot lower this loop: it needs one condition buffer, but has none
// CHECK-NOT: module

func.func @main(%p: memref<i1>, %q: memref<i1>) {
  "lmhlo.while"(%p, %q) ({
    "lmhlo.terminator"() : () -> ()
  }, {
    "lmhlo.terminator"() : () -> ()
  }) : (memref<i1>, memref<i1>) -> ()
  "lmhlo.while"() ({
    "lmhlo.terminator"() : () -> ()
  }, {
    "lmhlo.terminator"() : () -> ()
  }) : () -> ()
  "func.return"() : () -> ()
}
