// RUN: not xdsl-opt %s -p lmhlo-to-tfrt-while 2>&1 | filecheck %s

// CHECK: outside_func.mlir:6:1: error: cannot lower this loop: it is not inside a function of a module

%p = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<i1>
"lmhlo.while"(%p) ({
  "lmhlo.terminator"() : () -> ()
}, {
  "lmhlo.terminator"() : () -> ()
}) : (memref<i1>) -> ()
