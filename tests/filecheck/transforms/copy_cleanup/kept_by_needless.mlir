// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'copy-cleanup{assume-noalias=true}' > %t
// RUN: kernelgen-opt %s -split-input-file -allow-unregistered-dialect -copy-cleanup=assume-noalias=true --remarks -verify-diagnostics
// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -f kernelgen -t kernelgen | cmp - %t

// The next iteration reads what the copy wrote.
// obstacle: load %t => load %s
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  affine.for %j = 0 to 2 {
    %x = memref.load %t[%i] : memref<4xi32>
    vector.print %x : i32
    // expected-remark @+1 {{its target is already used}}
    memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  }
  return
}

// -----

// Another argument, which may be the target, is read before the target is overwritten.
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  // expected-remark @+1 {{it copies an argument to an argument}}
  memref.copy %a, %b : memref<4xi32> to memref<4xi32>
  %x = memref.load %a[%i] : memref<4xi32>  // obstacle
  vector.print %x : i32  // obstacle
  linalg.fill ins(%k : i32) outs(%b : memref<4xi32>)
  return
}

// -----

// The op that overwrites the target may read it through another argument.
// obstacle: add ins(%a, %a : memref<4xi32>, memref<4xi32>) => fill ins(%k : i32)
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  // expected-remark @+1 {{it copies an argument to an argument}}
  memref.copy %a, %b : memref<4xi32> to memref<4xi32>
  linalg.add ins(%a, %a : memref<4xi32>, memref<4xi32>) outs(%b : memref<4xi32>)
  return
}

// -----

// Only one element of the target is overwritten.
// obstacle: memref.store %k, %b[%i] : memref<4xi32> => linalg.fill ins(%k : i32) outs(%b : memref<4xi32>)
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  // expected-remark @+1 {{it copies an argument to an argument}}
  memref.copy %a, %b : memref<4xi32> to memref<4xi32>
  memref.store %k, %b[%i] : memref<4xi32>
  return
}

// -----

// The target may not be overwritten.
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  // expected-remark @+1 {{it copies an argument to an argument}}
  memref.copy %a, %b : memref<4xi32> to memref<4xi32>
  scf.if %p {  // obstacle
    linalg.fill ins(%k : i32) outs(%b : memref<4xi32>)
  }  // obstacle
  return
}

// -----

// Only half of the target is overwritten.
// obstacle: outs(%lo : memref<2xi32, strided<[1]>>) => outs(%b : memref<4xi32>)
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  // expected-remark @+1 {{it copies an argument to an argument}}
  memref.copy %a, %b : memref<4xi32> to memref<4xi32>
  %lo = memref.subview %b[0] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1]>>
  linalg.fill ins(%k : i32) outs(%lo : memref<2xi32, strided<[1]>>)
  return
}

// -----

// The diagonal is not all of the target.
// obstacle: (i) -> (i, i) => (i, j) -> (i, j)
// obstacle: ["parallel"] => ["parallel", "parallel"]
func.func @f(%a: memref<2x2xi32>, %b: memref<2x2xi32>, %k: i32) {
  // expected-remark @+1 {{it copies an argument to an argument}}
  memref.copy %a, %b : memref<2x2xi32> to memref<2x2xi32>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]} outs(%b : memref<2x2xi32>) {
  ^bb0(%old: i32):
    linalg.yield %k : i32
  }
  return
}

// -----

// Two views of one buffer, but not the same one.
// obstacle: %a[2] => %a[0]
// obstacle: offset: 2 => offset: 0
// obstacle: %a[%j] => %a[%i]
func.func @f(%a: memref<4xi32>, %i: index, %j: index) {
  %lo = memref.subview %a[0] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1]>>
  %hi = memref.subview %a[2] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 2>>
  // expected-remark @+1 {{a view of an argument to a view of an argument}}
  memref.copy %lo, %hi : memref<2xi32, strided<[1]>> to memref<2xi32, strided<[1], offset: 2>>
  %x = memref.subview %a[%i] [1] [1] : memref<4xi32> to memref<1xi32, strided<[1], offset: ?>>
  %y = memref.subview %a[%j] [1] [1] : memref<4xi32> to memref<1xi32, strided<[1], offset: ?>>
  // expected-remark @+1 {{it copies a view of an argument to a view of an argument, and neither can be replaced}}
  memref.copy %x, %y : memref<1xi32, strided<[1], offset: ?>> to memref<1xi32, strided<[1], offset: ?>>
  return
}

// -----

// Unknown code may have written the source through its address.
func.func @f(%out: memref<4xi32>) {
  %t = memref.alloc() : memref<4xi32>
  "my.async"() ({
    %x = memref.rank %t : memref<4xi32>
  }) : () -> ()
  // expected-remark @+1 {{its source escapes}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  return
}

// -----

// Without the first copy, a second run could assume that %out and %in are apart.
func.func @f(%in: memref<4xi32>, %out: memref<4xi32>) {
  %dead = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{a later run would assume}}
  memref.copy %out, %dead : memref<4xi32> to memref<4xi32>
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%in, %in : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{its target may be read by 'linalg.add'}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  return
}

// -----

// The same holds with no temporary: a second run could erase the second copy, though %c may be %b.
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %c: memref<4xi32>, %i: index) -> i32 {
  // expected-remark @+1 {{a later run would assume}}
  memref.copy %b, %b : memref<4xi32> to memref<4xi32>
  // expected-remark @+1 {{neither can be replaced}}
  memref.copy %a, %b : memref<4xi32> to memref<4xi32>
  %x = memref.load %c[%i] : memref<4xi32>
  // expected-remark @+1 {{neither can be replaced}}
  memref.copy %c, %b : memref<4xi32> to memref<4xi32>
  return %x : i32
}

// -----

// An earlier run may have erased the callee's only read of %out, which nothing was assumed of then.
func.func private @g(%unused: memref<4xi32>) {
  return
}

func.func @f(%in: memref<4xi32>, %out: memref<4xi32>) {
  call @g(%out) : (memref<4xi32>) -> ()
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%in, %in : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{its target may be read by 'linalg.add'}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  return
}
