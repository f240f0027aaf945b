// RUN: xdsl-opt %s -p 'lmhlo-to-tfrt-while{use-trip-count=false}' | filecheck %s

// CHECK-LABEL: func.func @while_cond
// CHECK-NEXT: "lmhlo.compare"
// CHECK-LABEL: func.func @counted
// CHECK-NEXT: tfrt.call @while_cond
// CHECK-NEXT: tfrt.while {{.*}} @while_body
// CHECK-NEXT: return
func.func @counted(%p: memref<i1>, %i: memref<i32>, %one: memref<i32>, %ten: memref<i32>) {
  "lmhlo.while"(%p) ({
    "lmhlo.compare"(%i, %ten, %p) {comparison_direction = #mhlo<comparison_direction LT>} : (memref<i32>, memref<i32>, memref<i1>) -> ()
    "lmhlo.terminator"() : () -> ()
  }, {
    "lmhlo.add"(%i, %one, %i) : (memref<i32>, memref<i32>, memref<i32>) -> ()
    "lmhlo.terminator"() : () -> ()
  }) {trip_count = 10 : i64} : (memref<i1>) -> ()
  return
}
