// RUN: xdsl-opt %s -p lmhlo-to-tfrt-while | filecheck %s

// CHECK: module {
// CHECK-NEXT: func @main
// CHECK-NEXT: %0 = tfrt.constant.i32 3
// CHECK-NEXT: tfrt.repeat.i32 %0 {
// CHECK-NEXT: tfrt.return
// CHECK-NEXT: }
// CHECK-NEXT: return

func.func @main(%p: memref<i1>) {
  "lmhlo.while"(%p) ({
    "lmhlo.terminator"() : () -> ()
  }, {
    "lmhlo.terminator"() : () -> ()
  }) {trip_count = 3 : i64} : (memref<i1>) -> ()
  "func.return"() : () -> ()
}
