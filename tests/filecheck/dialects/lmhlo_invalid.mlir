// RUN: kernelgen-opt %s -split-input-file -verify-diagnostics

func.func @f(%p: memref<i1>, %m: memref<i32>) {
  // expected-error@+1 {{Expected 2 regions, but got 1}}
  "lmhlo.while"(%p) ({
    "lmhlo.terminator"() : () -> ()
  }) : (memref<i1>) -> ()
  return
}

// -----

func.func @f(%p: memref<i1>, %m: memref<i32>) {
  // expected-error@+1 {{needs a buffer of i1}}
  "lmhlo.while"(%m) ({
    "lmhlo.terminator"() : () -> ()
  }, {
    "lmhlo.terminator"() : () -> ()
  }) : (memref<i32>) -> ()
  return
}

// -----

func.func @f(%p: memref<i1>, %m: memref<i32>) {
  // expected-error@+1 {{"3" should be of base attribute integer}}
  "lmhlo.while"(%p) ({
    "lmhlo.terminator"() : () -> ()
  }, {
    "lmhlo.terminator"() : () -> ()
  }) {trip_count = "3"} : (memref<i1>) -> ()
  return
}

// -----

func.func @f(%p: memref<i1>, %m: memref<i32>) {
  // expected-error@+1 {{needs a block, with no arguments, in each region}}
  "lmhlo.while"(%p) ({
  }, {
    "lmhlo.terminator"() : () -> ()
  }) : (memref<i1>) -> ()
  return
}

// -----

func.func @f(%p: memref<i1>, %m: memref<i32>) {
  // expected-error@+1 {{needs each region to end in 'lmhlo.terminator'}}
  "lmhlo.while"(%p) ({
    "lmhlo.not_listed"() : () -> ()
  }, {
    "lmhlo.terminator"() : () -> ()
  }) : (memref<i1>) -> ()
  return
}

// -----

func.func @f(%p: memref<i1>, %m: memref<i32>) {
  // expected-error@+1 {{needs at least one region}}
  "lmhlo.case"(%m) : (memref<i32>) -> ()
  return
}

// -----

func.func @f(%p: memref<i1>, %m: memref<i32>) {
  // expected-error@+1 {{Expected 0 results, but got 1}}
  %0 = "lmhlo.fusion"() ({
    "lmhlo.terminator"() : () -> ()
  }) : () -> i32
  return
}

// -----

func.func @f(%p: memref<i1>, %m: memref<i32>) {
  // expected-error@+1 {{Expected 0 operands, but got 1}}
  "lmhlo.terminator"(%m) : (memref<i32>) -> ()
  ^dead:
  return
}

// -----

func.func @f(%p: memref<i1>, %m: memref<i32>) {
  %0 = arith.constant 0 : i32
  // expected-error@+1 {{takes only buffers}}
  "lmhlo.copy"(%0, %m) : (i32, memref<i32>) -> ()
  return
}

// -----

func.func @f(%p: memref<i1>, %m: memref<i32>) {
  // expected-error@+1 {{expected three lists of dimensions}}
  lmhlo.convolution(%m) dim_numbers = [b, f], window = {}
  return
}
