// RUN: kernelgen-opt %s -p lmhlo-to-tfrt-while | filecheck %s

// The constant is made again where it is used, and is no argument.
// CHECK: func @while_cond(%arg0: memref<i1>, %arg1: memref<i32>) -> i1 {
// CHECK-NEXT: memref.load
// CHECK: func @while_body(%arg0: memref<i1>, %arg1: memref<i32>)
// CHECK-NEXT: %c1_i32 = arith.constant 1 : i32
// CHECK-NEXT: memref.store %c1_i32, %arg1[]
// CHECK: func @main
// CHECK-NEXT: tfrt.call

func.func @main(%p: memref<i1>, %m: memref<i32>) {
  %c = "arith.constant"() <{value = 1 : i32}> : () -> i32
  "lmhlo.while"(%p) ({
    "lmhlo.terminator"() : () -> ()
  }, {
    "memref.store"(%c, %m) : (i32, memref<i32>) -> ()
    "lmhlo.terminator"() : () -> ()
  }) : (memref<i1>) -> ()
  "func.return"() : () -> ()
}
