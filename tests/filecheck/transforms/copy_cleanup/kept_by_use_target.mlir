// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'copy-cleanup{assume-noalias=true}' > %t
// RUN: kernelgen-opt %s -split-input-file -allow-unregistered-dialect -copy-cleanup=assume-noalias=true --remarks -verify-diagnostics
// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -f kernelgen -t kernelgen | cmp - %t

func.func @f(%in: memref<4xi32>, %out: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%in, %in : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{its target may be read by 'linalg.add'}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  %x = memref.load %out[%i] : memref<4xi32>
  return
}

// -----

func.func @f(%out: memref<4xi32>, %w: memref<1xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  linalg.conv_1d ins(%out, %w : memref<4xi32>, memref<1xi32>) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{its target is read at}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  return
}

// -----

func.func @f(%out: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  "my.effect"() : () -> ()
  // expected-remark @+1 {{its target may be written by 'my.effect'}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  return
}

// -----

func.func @f(%in: memref<4xi32>, %out: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%in, %in : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{its target may be read by 'linalg.add'}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  return
}
func.func @main(%a: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %b = memref.cast %a : memref<4xi32> to memref<4xi32>
  call @f(%a, %b, %i, %k, %p) : (memref<4xi32>, memref<4xi32>, index, i32, i1) -> ()
  return
}


// -----

func.func private @f(%in: memref<4xi32>, %out: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%in, %in : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{its target may be read by 'linalg.add'}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  return
}
func.func @main(%a: memref<4xi32>, %b: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  call @f(%a, %b, %i, %k, %p) : (memref<4xi32>, memref<4xi32>, index, i32, i1) -> ()
  return
}


// -----

func.func private @f(%in: memref<4xi32>, %out: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%in, %in : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{its target may be read by 'linalg.add'}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  return
}
memref.global "private" @g : memref<4xi32> = dense<1>
func.func @main(%i: index, %k: i32, %p: i1) {
  %a = memref.get_global @g : memref<4xi32>
  %b = memref.get_global @g : memref<4xi32>
  call @f(%a, %b, %i, %k, %p) : (memref<4xi32>, memref<4xi32>, index, i32, i1) -> ()
  return
}


// -----

func.func private @f(%in: memref<4xi32>, %out: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%in, %in : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{its target may be read by 'linalg.add'}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  return
}
func.func @main(%i: index, %k: i32, %p: i1) {
  %a = memref.alloc() : memref<4xi32>
  %b = memref.alloc() : memref<4xi32>
  %f = constant @f : (memref<4xi32>, memref<4xi32>, index, i32, i1) -> ()
  call @f(%a, %b, %i, %k, %p) : (memref<4xi32>, memref<4xi32>, index, i32, i1) -> ()
  return
}


// -----

memref.global "private" @g : memref<4xi32> = dense<1>
func.func @f(%out: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  %g = memref.get_global @g : memref<4xi32>
  linalg.add ins(%g, %g : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{its target may be read by 'linalg.add'}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  return
}
func.func @main(%i: index, %k: i32, %p: i1) {
  %g = memref.get_global @g : memref<4xi32>
  call @f(%g, %i, %k, %p) : (memref<4xi32>, index, i32, i1) -> ()
  return
}


// -----

func.func private @f(%out: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  "my.effect"() : () -> ()
  // expected-remark @+1 {{its target may be written by 'my.effect'}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  return
}
func.func @main(%i: index, %k: i32, %p: i1) {
  %a = memref.alloc() : memref<4xi32>
  "my.keep"(%a) : (memref<4xi32>) -> ()
  call @f(%a, %i, %k, %p) : (memref<4xi32>, index, i32, i1) -> ()
  return
}


// -----

func.func @f(%out: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  // expected-remark @+1 {{its source is written again at}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  memref.store %k, %t[%i] : memref<4xi32>
  return
}

// -----

func.func @f(%out: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  // expected-remark @+1 {{while the source is still read}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  memref.store %k, %out[%i] : memref<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  vector.print %x : i32
  return
}

// -----

func.func @f(%out: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  // expected-remark @+1 {{its source escapes}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  "my.keep"(%t) : (memref<4xi32>) -> ()
  return
}

// -----

func.func @f(%out: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  // expected-remark @+1 {{its source may be freed by 'memref.dealloc'}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  %o = memref.alloc() : memref<4xi32>
  %v = arith.select %p, %t, %o : memref<4xi32>
  memref.dealloc %v : memref<4xi32>
  return
}

// -----

func.func @f(%where: memref<index>, %i: index, %k: i32, %p: i1) {
  %big = memref.alloc() : memref<8xi32>
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  memref.store %i, %where[] : memref<index>
  %n = memref.load %where[] : memref<index>
  %out = memref.subview %big[%n] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: ?>>
  // expected-remark @+1 {{its target needs 'memref.load'}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32, strided<[1], offset: ?>>
  "my.keep"(%big) : (memref<8xi32>) -> ()
  return
}

// -----

func.func @f(%big: memref<8xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  vector.print %k : i32
  %n = arith.divui %i, %i : index
  %out = memref.subview %big[%n] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: ?>>
  // expected-remark @+1 {{its target needs 'arith.divui'}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32, strided<[1], offset: ?>>
  return
}

// -----

func.func @f(%big: memref<8xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  %c0 = arith.constant 0 : index
  %n = memref.rank %t : memref<4xi32>
  %out = memref.subview %big[%n] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: ?>>
  // expected-remark @+1 {{its target depends on the temporary}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32, strided<[1], offset: ?>>
  return
}

// -----

func.func @f(%out: memref<?xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  cf.assert %p, "wrong size"
  // expected-remark @+1 {{the sizes may differ until 'cf.assert'}}
  memref.copy %t, %out : memref<4xi32> to memref<?xi32>
  return
}

// -----

func.func private @require(%p: i1) {
  cf.assert %p, "wrong size"
  return
}
func.func @f(%out: memref<?xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  call @require(%p) : (i1) -> ()
  // expected-remark @+1 {{the sizes may differ until 'func.call'}}
  memref.copy %t, %out : memref<4xi32> to memref<?xi32>
  return
}

// -----

func.func @f(%out: memref<4xi32, strided<[0]>>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  // expected-remark @+1 {{elements of its target may overlap}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32, strided<[0]>>
  return
}

// -----

func.func @f(%out: memref<4xi32, strided<[?], offset: ?>>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  // expected-remark @+1 {{elements of its target may overlap}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32, strided<[?], offset: ?>>
  return
}
func.func @main(%a: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %b = memref.reinterpret_cast %a to offset: [%i], sizes: [4], strides: [%i] : memref<4xi32> to memref<4xi32, strided<[?], offset: ?>>
  call @f(%b, %i, %k, %p) : (memref<4xi32, strided<[?], offset: ?>>, index, i32, i1) -> ()
  return
}


// -----

func.func @f(%out: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32, strided<[0]>>
  memref.store %k, %t[%i] : memref<4xi32, strided<[0]>>
  // expected-remark @+1 {{elements of its source may overlap}}
  memref.copy %t, %out : memref<4xi32, strided<[0]>> to memref<4xi32>
  return
}

// -----

memref.global "private" constant @c : memref<4xi32> = dense<[1, 2, 3, 4]>
func.func @f(%n: index, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  %out = memref.get_global @c : memref<4xi32>
  // expected-remark @+1 {{its target is a constant}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  return
}

// -----

func.func @f(%out: memref<2x2xi32, strided<[4, 1]>>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  %e = memref.expand_shape %t [[0, 1]] output_shape [2, 2] : memref<4xi32> into memref<2x2xi32>
  // expected-remark @+1 {{its target is not contiguous}}
  memref.copy %e, %out : memref<2x2xi32> to memref<2x2xi32, strided<[4, 1]>>
  return
}

// -----

func.func @f(%big: memref<8xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  %hi = memref.subview %big[4] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: 4>>
  %x = memref.load %hi[%i] : memref<4xi32, strided<[1], offset: 4>>
  vector.print %x : i32
  linalg.fill ins(%k : i32) outs(%big : memref<8xi32>)
  %out = memref.subview %big[0] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1]>>
  // expected-remark @+1 {{and that cannot move up}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32, strided<[1]>>
  return
}

// -----

func.func @f(%out: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  scf.if %p {
    linalg.fill ins(%k : i32) outs(%out : memref<4xi32>)
  }
  // expected-remark @+1 {{its target is written at}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  return
}

// -----

func.func @f(%out: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  %u = memref.alloc() : memref<4xi32>
  memref.store %x, %u[%i] : memref<4xi32>
  linalg.add ins(%u, %u : memref<4xi32>, memref<4xi32>) outs(%out : memref<4xi32>)
  // expected-remark @+1 {{its target is written at}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  return
}

// -----

func.func private @beyond(%m: memref<4xi32, strided<[1]>>, %i: index, %k: i32) {
  %all = memref.reinterpret_cast %m to offset: [0], sizes: [8], strides: [1] : memref<4xi32, strided<[1]>> to memref<8xi32>
  memref.store %k, %all[%i] : memref<8xi32>
  return
}
func.func @f(%big: memref<8xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  %lo = memref.subview %big[0] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1]>>
  call @beyond(%lo, %i, %k) : (memref<4xi32, strided<[1]>>, index, i32) -> ()
  %out = memref.subview %big[4] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: 4>>
  // expected-remark @+1 {{its target is written at}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32, strided<[1], offset: 4>>
  return
}

// -----

func.func @f(%out: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  scf.if %p {
    // expected-remark @+1 {{outside the copy's block}}
    memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  }
  return
}

// -----

func.func @f(%out: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  cf.br ^loop(%out : memref<4xi32>)
^loop(%old: memref<4xi32>):
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  // expected-remark @+1 {{its source is carried into the next run of the copy's block}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  cf.cond_br %p, ^done, ^loop(%t : memref<4xi32>)
^done:
  return
}

// -----

func.func @f(%out: memref<2x4xi32>, %k: i32) {
  %t = memref.alloc() : memref<4xi32>
  affine.for %j = 0 to 2 {
    memref.store %k, %t[%j] : memref<4xi32>
    %row = memref.subview %out[%j, 0] [1, 4] [1, 1] : memref<2x4xi32> to memref<4xi32, strided<[1], offset: ?>>
    // expected-remark @+1 {{data from the previous iteration}}
    memref.copy %t, %row : memref<4xi32> to memref<4xi32, strided<[1], offset: ?>>
  }
  return
}

// -----

// Only a part of the temporary is filled in each iteration.
func.func @f(%out: memref<2x4xi32>, %k: i32) {
  %t = memref.alloc() : memref<4xi32>
  affine.for %j = 0 to 2 {
    %part = memref.subview %t[%j] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: ?>>
    linalg.fill ins(%k : i32) outs(%part : memref<2xi32, strided<[1], offset: ?>>)
    %row = memref.subview %out[%j, 0] [1, 4] [1, 1] : memref<2x4xi32> to memref<4xi32, strided<[1], offset: ?>>
    // expected-remark @+1 {{data from the previous iteration}}
    memref.copy %t, %row : memref<4xi32> to memref<4xi32, strided<[1], offset: ?>>
  }
  return
}

// -----

// The draft comes from another argument, which may overlap the target in part.
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source must not change}}
  memref.copy %a, %t : memref<4xi32> to memref<4xi32>
  memref.store %k, %t[%i] : memref<4xi32>
  // expected-remark @+1 {{its target may be read by 'memref.copy'}}
  memref.copy %t, %b : memref<4xi32> to memref<4xi32>
  %x = memref.load %b[%i] : memref<4xi32>
  return
}

// -----

func.func @f(%k: i32, %i: index) -> memref<4xi32> {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  %c = memref.reinterpret_cast %t to offset: [0], sizes: [4], strides: [1] : memref<4xi32> to memref<4xi32>
  // expected-remark @+1 {{its source is returned}}
  memref.copy %t, %c : memref<4xi32> to memref<4xi32>
  return %t : memref<4xi32>
}

// -----

// The one call passes two buffers, but whoever gets the function as a value may pass one twice.
func.func private @g(%in: memref<4xi32>, %out: memref<4xi32>) {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%in, %in : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{its target may be read by 'linalg.add'}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  %twice = memref.cast %out : memref<4xi32> to memref<?xi32>
  linalg.add ins(%twice, %twice : memref<?xi32>, memref<?xi32>) outs(%twice : memref<?xi32>)
  return
}

func.func @f(%a: memref<4xi32>) -> memref<4xi32> {
  %b = memref.alloc() : memref<4xi32>
  call @g(%a, %b) : (memref<4xi32>, memref<4xi32>) -> ()
  %value = "func.constant"() <{value = @g}> : () -> ((memref<4xi32>, memref<4xi32>) -> ())  // obstacle
  return %b : memref<4xi32>
}
