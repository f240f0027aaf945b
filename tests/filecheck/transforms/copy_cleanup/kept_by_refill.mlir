// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'copy-cleanup{assume-noalias=true}' > %t
// RUN: kernelgen-opt %s -split-input-file -allow-unregistered-dialect -copy-cleanup=assume-noalias=true --remarks -verify-diagnostics
// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -f kernelgen -t kernelgen | cmp - %t

// The fill may not happen.
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32, %p: i1) -> memref<4xi32> {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  scf.if %p {  // obstacle
    linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  }  // obstacle
  // expected-remark @+1 {{its source is returned}}
  memref.copy %t, %o : memref<4xi32> to memref<4xi32>
  return %t : memref<4xi32>
}

// -----

// It is of a part.
// obstacle: outs(%h : memref<2xi32, strided<[1]>>) => outs(%s : memref<4xi32>)
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %h = memref.subview %s[0] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1]>>
  linalg.fill ins(%k : i32) outs(%h : memref<2xi32, strided<[1]>>)
  // expected-remark @+1 {{it copies an argument to an argument, and neither can be replaced}}
  memref.copy %s, %o : memref<4xi32> to memref<4xi32>
  return
}

// -----

// It may be of another buffer.
// obstacle: outs(%e => outs(%s
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %b: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %e = arith.select %p, %s, %b : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%e : memref<4xi32>)
  // expected-remark @+1 {{it copies an argument to an argument, and neither can be replaced}}
  memref.copy %s, %o : memref<4xi32> to memref<4xi32>
  return
}

// -----

// The next iteration changes the source.
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  linalg.fill ins(%k : i32) outs(%s : memref<4xi32>)
  affine.for %j = 0 to 2 {
    // expected-remark @+1 {{after it is filled}}
    memref.copy %s, %o : memref<4xi32> to memref<4xi32>
    memref.store %k, %s[%i] : memref<4xi32>
  }
  return
}

// -----

// Another argument may be the source.
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %b: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  linalg.fill ins(%k : i32) outs(%s : memref<4xi32>)
  memref.store %k, %b[%i] : memref<4xi32>
  // expected-remark @+1 {{after it is filled}}
  memref.copy %s, %o : memref<4xi32> to memref<4xi32>
  return
}

// -----

// The fill converts its value.
// obstacle: ins(%i : index) => ins(%k : i32)
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  linalg.fill ins(%i : index) outs(%s : memref<4xi32>)
  // expected-remark @+1 {{it copies an argument to an argument, and neither can be replaced}}
  memref.copy %s, %o : memref<4xi32> to memref<4xi32>
  return
}

// -----

// Its bytes are seen as other elements.
// obstacle: ins(%y : i8) outs(%b : memref<16xi8>) => ins(%k : i32) outs(%t : memref<4xi32>)
func.func @f(%o: memref<4xi32>, %y: i8, %i: index, %k: i32, %p: i1) {
  %b = memref.alloc() : memref<16xi8>
  %zero = arith.constant 0 : index
  %t = memref.view %b[%zero][] : memref<16xi8> to memref<4xi32>
  linalg.fill ins(%y : i8) outs(%b : memref<16xi8>)
  // expected-remark @+1 {{it copies a view of an allocation to an argument, and neither can be replaced}}
  memref.copy %t, %o : memref<4xi32> to memref<4xi32>
  return
}

// -----

// The target is in another memory.
// obstacle: xi32, 1> => xi32>
func.func @f(%s: memref<4xi32>, %o: memref<4xi32, 1>, %i: index, %k: i32, %p: i1) {
  linalg.fill ins(%k : i32) outs(%s : memref<4xi32>)
  // expected-remark @+1 {{it copies an argument to an argument, and neither can be replaced}}
  memref.copy %s, %o : memref<4xi32> to memref<4xi32, 1>
  return
}

// -----

// It may not be aligned.
// obstacle: copy %s, %o => copy %s, %aligned
func.func @f(%s: memref<4xi32>, %b: memref<32xi8>, %aligned: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  linalg.fill ins(%k : i32) outs(%s : memref<4xi32>)
  %o = memref.view %b[%i][] : memref<32xi8> to memref<4xi32>
  // expected-remark @+1 {{it copies an argument to a view of an argument, and neither can be replaced}}
  memref.copy %s, %o : memref<4xi32> to memref<4xi32>
  return
}

// -----

// The global is not constant.
// obstacle: "private" => "private" constant
memref.global "private" @g : memref<4xi32> = dense<1>
func.func @f(%o: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %g = memref.get_global @g : memref<4xi32>
  // expected-remark @+1 {{it copies a global to an argument, and neither can be replaced}}
  memref.copy %g, %o : memref<4xi32> to memref<4xi32>
  linalg.add ins(%o, %o : memref<4xi32>, memref<4xi32>) outs(%o : memref<4xi32>)
  return
}

// -----

// The source may be another buffer.
// obstacle: copy %e => copy %g
memref.global "private" constant @g : memref<4xi32> = dense<1>
memref.global "private" constant @h : memref<4xi32> = dense<2>
func.func @f(%o: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %g = memref.get_global @g : memref<4xi32>
  %h = memref.get_global @h : memref<4xi32>
  %e = arith.select %p, %g, %h : memref<4xi32>
  // expected-remark @+1 {{its source comes through 'arith.select'}}
  memref.copy %e, %o : memref<4xi32> to memref<4xi32>
  linalg.add ins(%o, %o : memref<4xi32>, memref<4xi32>) outs(%o : memref<4xi32>)
  return
}

// -----

// No `arith.constant` is unsigned.
// obstacle: ui8 => i8
memref.global "private" constant @g : memref<4xui8> = dense<1>
func.func @f(%o: memref<4xui8>, %i: index, %k: i32, %p: i1) {
  %g = memref.get_global @g : memref<4xui8>
  // expected-remark @+1 {{it copies a global to an argument, and neither can be replaced}}
  memref.copy %g, %o : memref<4xui8> to memref<4xui8>
  linalg.add ins(%o, %o : memref<4xui8>, memref<4xui8>) outs(%o : memref<4xui8>)
  return
}

// -----

// The bias changes after it is broadcast.
func.func @f(%b: memref<2xi32>, %i: index, %k: i32) -> (memref<2x2xi32>, memref<2x2xi32>) {
  %z = memref.alloc() : memref<2x2xi32>
  linalg.broadcast ins(%b : memref<2xi32>) outs(%z : memref<2x2xi32>) dimensions = [0]
  memref.store %k, %b[%i] : memref<2xi32>
  %t = memref.alloc() : memref<2x2xi32>
  // expected-remark @+1 {{broadcast from may be changed}}
  memref.copy %z, %t : memref<2x2xi32> to memref<2x2xi32>
  return %z, %t : memref<2x2xi32>, memref<2x2xi32>
}

// -----

// The copy itself may change it.
func.func @f(%b: memref<2xi32>, %o: memref<2x2xi32>, %i: index, %k: i32) -> (memref<2x2xi32>, memref<2x2xi32>) {
  %z = memref.alloc() : memref<2x2xi32>
  linalg.broadcast ins(%b : memref<2xi32>) outs(%z : memref<2x2xi32>) dimensions = [0]
  %x = memref.load %o[%i, %i] : memref<2x2xi32>
  // expected-remark @+1 {{broadcast from may be changed}}
  memref.copy %z, %o : memref<2x2xi32> to memref<2x2xi32>
  return %z, %o : memref<2x2xi32>, memref<2x2xi32>
}

// -----

// A transposition is no cheaper than the copy.
// obstacle: transpose ins(%s : memref<2x2xi32>) => broadcast ins(%b : memref<2xi32>)
// obstacle: permutation = [1, 0] => dimensions = [0]
func.func @f(%b: memref<2xi32>, %s: memref<2x2xi32>, %i: index, %k: i32) -> (memref<2x2xi32>, memref<2x2xi32>) {
  %z = memref.alloc() : memref<2x2xi32>
  linalg.transpose ins(%s : memref<2x2xi32>) outs(%z : memref<2x2xi32>) permutation = [1, 0]
  %t = memref.alloc() : memref<2x2xi32>
  // expected-remark @+1 {{its target is returned}}
  memref.copy %z, %t : memref<2x2xi32> to memref<2x2xi32>
  return %z, %t : memref<2x2xi32>, memref<2x2xi32>
}

// -----

// Nor is a computation.
// obstacle: yield %y => yield %in
func.func @f(%b: memref<2xi32>, %i: index, %k: i32) -> (memref<2x2xi32>, memref<2x2xi32>) {
  %z = memref.alloc() : memref<2x2xi32>
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} ins(%b : memref<2xi32>) outs(%z : memref<2x2xi32>) {
  ^bb0(%in: i32, %old: i32):
    %y = arith.addi %in, %old : i32  // obstacle
    linalg.yield %y : i32
  }
  %t = memref.alloc() : memref<2x2xi32>
  // expected-remark @+1 {{its target is returned}}
  memref.copy %z, %t : memref<2x2xi32> to memref<2x2xi32>
  return %z, %t : memref<2x2xi32>, memref<2x2xi32>
}

// -----

// The broadcast is copied in another arrangement.
// obstacle: %w, %t : memref<2x2xi32, strided<[1, 2]>> => %z, %t : memref<2x2xi32>
func.func @f(%b: memref<2xi32>, %i: index, %k: i32) -> (memref<2x2xi32>, memref<2x2xi32>) {
  %z = memref.alloc() : memref<2x2xi32>
  linalg.broadcast ins(%b : memref<2xi32>) outs(%z : memref<2x2xi32>) dimensions = [0]
  %w = memref.reinterpret_cast %z to offset: [0], sizes: [2, 2], strides: [1, 2] : memref<2x2xi32> to memref<2x2xi32, strided<[1, 2]>>
  %t = memref.alloc() : memref<2x2xi32>
  // expected-remark-re @+1 {{its source is a view, by 'memref.reinterpret_cast' at {{.*}}, that may be all of a temporary}}
  memref.copy %w, %t : memref<2x2xi32, strided<[1, 2]>> to memref<2x2xi32>
  return %z, %t : memref<2x2xi32>, memref<2x2xi32>
}

// -----

// The target of a broadcast is in another memory.
// obstacle: xi32, 1> => xi32>
func.func @f(%b: memref<2xi32>, %i: index, %k: i32) -> (memref<2x2xi32>, memref<2x2xi32, 1>) {
  %z = memref.alloc() : memref<2x2xi32>
  linalg.broadcast ins(%b : memref<2xi32>) outs(%z : memref<2x2xi32>) dimensions = [0]
  %t = memref.alloc() : memref<2x2xi32, 1>
  // expected-remark @+1 {{its target is returned}}
  memref.copy %z, %t : memref<2x2xi32> to memref<2x2xi32, 1>
  return %z, %t : memref<2x2xi32>, memref<2x2xi32, 1>
}

// -----

// Its elements overlap.
// obstacle: [1, 1] => [2, 1]
func.func @f(%b: memref<2xi32>, %i: index, %k: i32) -> (memref<2x2xi32>, memref<2x2xi32, strided<[1, 1]>>) {
  %z = memref.alloc() : memref<2x2xi32>
  linalg.broadcast ins(%b : memref<2xi32>) outs(%z : memref<2x2xi32>) dimensions = [0]
  %u = memref.alloc() : memref<2x2xi32>
  %t = memref.reinterpret_cast %u to offset: [0], sizes: [2, 2], strides: [1, 1] : memref<2x2xi32> to memref<2x2xi32, strided<[1, 1]>>
  // expected-remark-re @+1 {{its target is a view, by 'memref.reinterpret_cast' at {{.*}}, that may be all of a temporary}}
  memref.copy %z, %t : memref<2x2xi32> to memref<2x2xi32, strided<[1, 1]>>
  return %z, %t : memref<2x2xi32>, memref<2x2xi32, strided<[1, 1]>>
}

// -----

// The next iteration changes what was broadcast.
func.func @f(%b: memref<2xi32>, %i: index, %k: i32) -> (memref<2x2xi32>, memref<2x2xi32>) {
  %z = memref.alloc() : memref<2x2xi32>
  %t = memref.alloc() : memref<2x2xi32>
  linalg.broadcast ins(%b : memref<2xi32>) outs(%z : memref<2x2xi32>) dimensions = [0]
  affine.for %j = 0 to 2 {
    // expected-remark @+1 {{after it is broadcast}}
    memref.copy %z, %t : memref<2x2xi32> to memref<2x2xi32>
    memref.store %k, %z[%i, %i] : memref<2x2xi32>
  }
  return %z, %t : memref<2x2xi32>, memref<2x2xi32>
}

// -----

// The fill is of all that a call returns, which is not all of its buffer.
// obstacle: outs(%h : memref<2xi32, strided<[1]>>) => outs(%t : memref<4xi32>)
func.func private @half(%k: i32) -> memref<2xi32, strided<[1]>> {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  %h = memref.subview %t[0] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1]>>
  return %h : memref<2xi32, strided<[1]>>
}
func.func @f(%o: memref<4xi32>, %j: i32, %k: i32) {
  %h = func.call @half(%j) : (i32) -> memref<2xi32, strided<[1]>>
  %t = memref.reinterpret_cast %h to offset: [0], sizes: [4], strides: [1] : memref<2xi32, strided<[1]>> to memref<4xi32>
  linalg.fill ins(%k : i32) outs(%h : memref<2xi32, strided<[1]>>)
  // expected-remark @+1 {{its source comes through 'func.call'}}
  memref.copy %t, %o : memref<4xi32> to memref<4xi32>
  return
}
