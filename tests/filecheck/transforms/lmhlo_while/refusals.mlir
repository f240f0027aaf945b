// RUN: kernelgen-opt %s -lmhlo-to-tfrt-while -split-input-file -verify-diagnostics
// RUN: kernelgen-opt %s --split-input-file -p "lmhlo-to-tfrt-while{allow-partial=true remarks=true}" 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY --input-file %t

// With allow-partial, a loop inside one that is kept is still lowered.
// CHECK-LABEL: func @predicates
// CHECK-NEXT: "lmhlo.while"(%arg0)
// CHECK-NEXT: tfrt.call @while_cond(%arg2)
// CHECK: "lmhlo.while"(%arg1)
// WHY: remark: loop kept: its condition buffer, of type memref<2xi1>, is not known to have exactly one element
// WHY-NEXT: remark: loop lowered to tfrt.while with @while_cond and @while_body
// WHY-NEXT: remark: loop kept: its condition buffer, of type memref<?xi1>
// WHY-NEXT: 1 loops lowered
func.func @predicates(%two: memref<2xi1>, %any: memref<?xi1>, %p: memref<i1>) {
  // expected-error@+1 {{is not known to have exactly one element}}
  "lmhlo.while"(%two) ({
    "lmhlo.while"(%p) ({
      "lmhlo.terminator"() : () -> ()
    }, {
      "lmhlo.terminator"() : () -> ()
    }) : (memref<i1>) -> ()
    "lmhlo.terminator"() : () -> ()
  }, {
    "lmhlo.terminator"() : () -> ()
  }) : (memref<2xi1>) -> ()
  // expected-error@+1 {{is not known to have exactly one element}}
  "lmhlo.while"(%any) ({
    "lmhlo.terminator"() : () -> ()
  }, {
    "lmhlo.terminator"() : () -> ()
  }) : (memref<?xi1>) -> ()
  return
}

// -----

func.func @negative(%p: memref<i1>) {
  // expected-error@+1 {{its trip count, -1, is negative}}
  "lmhlo.while"(%p) ({
    "lmhlo.terminator"() : () -> ()
  }, {
    "lmhlo.terminator"() : () -> ()
  }) {trip_count = -1 : i64} : (memref<i1>) -> ()
  return
}

// -----

// The buffer lives until @escaping returns. In a function of its own it would die sooner.
func.func @escaping(%p: memref<i1>, %slot: memref<memref<f32>>) {
  // expected-error@+1 {{outlining may end the life of the alloca at 55:14}}
  "lmhlo.while"(%p) ({
    "lmhlo.terminator"() : () -> ()
  }, {
    %stack = memref.alloca() : memref<f32>
    memref.store %stack, %slot[] : memref<memref<f32>>
    "lmhlo.terminator"() : () -> ()
  }) : (memref<i1>) -> ()
  return
}

// -----

func.func @module_in_function() {
  builtin.module {
    %p = memref.alloc() : memref<i1>
    // expected-error@+1 {{it is not inside a function of a module}}
    "lmhlo.while"(%p) ({
      "lmhlo.terminator"() : () -> ()
    }, {
      "lmhlo.terminator"() : () -> ()
    }) : (memref<i1>) -> ()
  }
  return
}
