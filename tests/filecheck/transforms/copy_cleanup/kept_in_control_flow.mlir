// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'copy-cleanup{assume-noalias=true}' > %t
// RUN: kernelgen-opt %s -split-input-file -allow-unregistered-dialect -copy-cleanup=assume-noalias=true --remarks -verify-diagnostics
// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -f kernelgen -t kernelgen | cmp - %t

// The target is read after the branches.
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %r = scf.if %p -> memref<4xi32> {
    %t = memref.alloc() : memref<4xi32>
    linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
    scf.yield %t : memref<4xi32>
  } else {
    %t = memref.alloc() : memref<4xi32>
    linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
    scf.yield %t : memref<4xi32>
  }
  %x0 = memref.load %o[%i] : memref<4xi32>
  vector.print %x0 : i32
  // expected-remark @+1 {{between the branches and the copy}}
  memref.copy %r, %o : memref<4xi32> to memref<4xi32>
  return
}

// -----

// The source is written after them.
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %r = scf.if %p -> memref<4xi32> {
    %t = memref.alloc() : memref<4xi32>
    linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
    scf.yield %t : memref<4xi32>
  } else {
    scf.yield %s : memref<4xi32>
  }
  memref.store %k, %s[%i] : memref<4xi32>
  // expected-remark @+1 {{between the branches and the copy}}
  memref.copy %r, %o : memref<4xi32> to memref<4xi32>
  return
}

// -----

// The result has another reader.
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %r = scf.if %p -> memref<4xi32> {
    %t = memref.alloc() : memref<4xi32>
    linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
    scf.yield %t : memref<4xi32>
  } else {
    %t = memref.alloc() : memref<4xi32>
    linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
    scf.yield %t : memref<4xi32>
  }
  // expected-remark @+1 {{also read by}}
  memref.copy %r, %o : memref<4xi32> to memref<4xi32>
  %x0 = memref.load %r[%i] : memref<4xi32>
  vector.print %x0 : i32
  return
}

// -----

// It is returned.
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32, %p: i1) -> memref<4xi32> {
  %r = scf.if %p -> memref<4xi32> {
    %t = memref.alloc() : memref<4xi32>
    linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
    scf.yield %t : memref<4xi32>
  } else {
    %t = memref.alloc() : memref<4xi32>
    linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
    scf.yield %t : memref<4xi32>
  }
  // expected-remark @+1 {{passed on}}
  memref.copy %r, %o : memref<4xi32> to memref<4xi32>
  return %r : memref<4xi32>
}

// -----

// The copy may not run.
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %q: i1, %i: index, %k: i32, %p: i1) {
  %r = scf.if %p -> memref<4xi32> {
    %t = memref.alloc() : memref<4xi32>
    linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
    scf.yield %t : memref<4xi32>
  } else {
    %t = memref.alloc() : memref<4xi32>
    linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
    scf.yield %t : memref<4xi32>
  }
  scf.if %q {
    // expected-remark @+1 {{in another block}}
    memref.copy %r, %o : memref<4xi32> to memref<4xi32>
  }
  return
}

// -----

// No branch computes anything.
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %b: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %r = scf.if %p -> memref<4xi32> {
    scf.yield %s : memref<4xi32>
  } else {
    scf.yield %b : memref<4xi32>
  }
  // expected-remark @+1 {{is not a temporary}}
  memref.copy %r, %o : memref<4xi32> to memref<4xi32>
  return
}

// -----

// The branches only finish what was begun.
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  %r = scf.if %p -> memref<4xi32> {
    memref.store %k, %t[%i] : memref<4xi32>
    scf.yield %t : memref<4xi32>
  } else {
    scf.yield %s : memref<4xi32>
  }
  // expected-remark @+1 {{computed before the branch}}
  memref.copy %r, %o : memref<4xi32> to memref<4xi32>
  return
}

// -----

// A guard follows the branches.
func.func @f(%s: memref<4xi32>, %b: memref<8xi32>, %i: index, %k: i32, %p: i1) {
  %w = memref.subview %b[%i] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: ?>>
  %r = scf.if %p -> memref<4xi32> {
    %t = memref.alloc() : memref<4xi32>
    linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
    scf.yield %t : memref<4xi32>
  } else {
    %t = memref.alloc() : memref<4xi32>
    linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
    scf.yield %t : memref<4xi32>
  }
  cf.assert %p, "in bounds"
  // expected-remark @+1 {{may not be valid}}
  memref.copy %r, %w : memref<4xi32> to memref<4xi32, strided<[1], offset: ?>>
  return
}

// -----

// A loop yields a new buffer, into which only some iterations copy its scratch buffer.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  %r = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<4xi32> {
    linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
    %n = memref.alloc() : memref<4xi32>
    memref.store %k, %t[%i] : memref<4xi32>
    %x0 = memref.load %c[%i] : memref<4xi32>
    vector.print %x0 : i32
    scf.if %p {  // obstacle
      // expected-remark @+1 {{its target is already used}}
      memref.copy %t, %n : memref<4xi32> to memref<4xi32>
    }  // obstacle
    affine.yield %n : memref<4xi32>
  }
  %x1 = memref.load %r[%i] : memref<4xi32>
  vector.print %x1 : i32
  return
}

// -----

// The old buffer is read after the scratch one, which accumulates, is written.
// obstacle: load %c => load %s
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  %r = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<4xi32> {
    memref.store %k, %t[%i] : memref<4xi32>
    %x0 = memref.load %c[%i] : memref<4xi32>
    vector.print %x0 : i32
    %n = memref.alloc() : memref<4xi32>
    // expected-remark @+1 {{its target is already used}}
    memref.copy %t, %n : memref<4xi32> to memref<4xi32>
    affine.yield %n : memref<4xi32>
  }
  %x1 = memref.load %r[%i] : memref<4xi32>
  vector.print %x1 : i32
  return
}

// -----

// It is read out of step.
// obstacle: 3 - i => i
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  %r = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<4xi32> {
    linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%c : memref<4xi32>) outs(%t : memref<4xi32>) {
    ^bb0(%in: i32, %old: i32):
      %y = arith.addi %in, %old : i32
      linalg.yield %y : i32
    }
    %n = memref.alloc() : memref<4xi32>
    // expected-remark @+1 {{its target is already used}}
    memref.copy %t, %n : memref<4xi32> to memref<4xi32>
    affine.yield %n : memref<4xi32>
  }
  %x0 = memref.load %r[%i] : memref<4xi32>
  vector.print %x0 : i32
  return
}

// -----

// The scratch buffer is written after the copy.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  %r = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<4xi32> {
    %x0 = memref.load %c[%i] : memref<4xi32>
    vector.print %x0 : i32
    memref.store %k, %t[%i] : memref<4xi32>
    %n = memref.alloc() : memref<4xi32>
    // expected-remark @+1 {{its target is already used}}
    memref.copy %t, %n : memref<4xi32> to memref<4xi32>
    memref.store %k, %t[%i] : memref<4xi32>  // obstacle
    affine.yield %n : memref<4xi32>
  }
  %x1 = memref.load %r[%i] : memref<4xi32>
  vector.print %x1 : i32
  return
}

// -----

// The carried buffer is written.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  %r = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<4xi32> {
    memref.store %k, %c[%i] : memref<4xi32>  // obstacle
    memref.store %k, %t[%i] : memref<4xi32>
    %n = memref.alloc() : memref<4xi32>
    // expected-remark @+1 {{its target is already used}}
    memref.copy %t, %n : memref<4xi32> to memref<4xi32>
    affine.yield %n : memref<4xi32>
  }
  %x0 = memref.load %r[%i] : memref<4xi32>
  vector.print %x0 : i32
  return
}

// -----

// The scratch buffer is written after the loop.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  %r = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<4xi32> {
    memref.store %k, %t[%i] : memref<4xi32>
    %n = memref.alloc() : memref<4xi32>
    // expected-remark-re @+1 {{its target is used at {{.*}}, on a path without the copy}}
    memref.copy %t, %n : memref<4xi32> to memref<4xi32>
    affine.yield %n : memref<4xi32>
  }
  memref.store %k, %t[%i] : memref<4xi32>  // obstacle
  %x0 = memref.load %r[%i] : memref<4xi32>
  vector.print %x0 : i32
  return
}

// -----

// It is freed.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> memref<4xi32> {
  %t = memref.alloc() : memref<4xi32>
  %r = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<4xi32> {
    memref.store %k, %t[%i] : memref<4xi32>
    %n = memref.alloc() : memref<4xi32>
    // expected-remark @+1 {{its target is returned}}
    memref.copy %t, %n : memref<4xi32> to memref<4xi32>
    affine.yield %n : memref<4xi32>
  }
  memref.dealloc %t : memref<4xi32>  // obstacle
  return %r : memref<4xi32>
}

// -----

// It is on the stack.
// obstacle: memref.alloca => memref.alloc
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> memref<4xi32> {
  %t = memref.alloca() : memref<4xi32>
  %r = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<4xi32> {
    memref.store %k, %t[%i] : memref<4xi32>
    %n = memref.alloc() : memref<4xi32>
    // expected-remark @+1 {{its target is returned}}
    memref.copy %t, %n : memref<4xi32> to memref<4xi32>
    affine.yield %n : memref<4xi32>
  }
  return %r : memref<4xi32>
}

// -----

// It is returned too.
// obstacle: return %t => return %r
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> memref<4xi32> {
  %t = memref.alloc() : memref<4xi32>
  %r = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<4xi32> {
    memref.store %k, %t[%i] : memref<4xi32>
    %n = memref.alloc() : memref<4xi32>
    // expected-remark-re @+1 {{its target may be written at {{.*}}, and its source must not change}}
    memref.copy %t, %n : memref<4xi32> to memref<4xi32>
    affine.yield %n : memref<4xi32>
  }
  memref.store %k, %r[%i] : memref<4xi32>
  %x0 = memref.load %r[%i] : memref<4xi32>
  vector.print %x0 : i32
  return %t : memref<4xi32>
}

// -----

// The new buffer escapes.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  %r = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<4xi32> {
    memref.store %k, %t[%i] : memref<4xi32>
    %n = memref.alloc() : memref<4xi32>
    // expected-remark @+1 {{its target escapes through 'my.keep'}}
    memref.copy %t, %n : memref<4xi32> to memref<4xi32>
    "my.keep"(%n) : (memref<4xi32>) -> ()  // obstacle
    affine.yield %n : memref<4xi32>
  }
  %x0 = memref.load %r[%i] : memref<4xi32>
  vector.print %x0 : i32
  return
}

// -----

// It lives for two iterations.
// obstacle: yield %n, %c => yield %n, %d
// obstacle: load %d => load %c
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  %r:2 = affine.for %j = 0 to 3 iter_args(%c = %s, %d = %s) -> (memref<4xi32>, memref<4xi32>) {
    %x0 = memref.load %d[%i] : memref<4xi32>
    vector.print %x0 : i32
    memref.store %k, %t[%i] : memref<4xi32>
    %n = memref.alloc() : memref<4xi32>
    // expected-remark @+1 {{its target is already used}}
    memref.copy %t, %n : memref<4xi32> to memref<4xi32>
    affine.yield %n, %c : memref<4xi32>, memref<4xi32>
  }
  return
}

// -----

// The scratch buffer serves several runs of the loop.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  affine.for %run = 0 to 2 {  // obstacle
    %r = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<4xi32> {
      memref.store %k, %t[%i] : memref<4xi32>
      %n = memref.alloc() : memref<4xi32>
      // expected-remark-re @+1 {{its target may be written at {{.*}}, and its source must not change}}
      memref.copy %t, %n : memref<4xi32> to memref<4xi32>
      affine.yield %n : memref<4xi32>
    }
    memref.store %k, %r[%i] : memref<4xi32>
    %x0 = memref.load %r[%i] : memref<4xi32>
    vector.print %x0 : i32
  }  // obstacle
  return
}

// -----

// The other branch yields what this one computed in an earlier iteration.
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %k: i32) {
  %zero = arith.constant 0 : index
  %t = memref.alloc() : memref<4xi32>
  affine.for %j = 0 to 2 {
    %p = arith.cmpi eq, %j, %zero : index
    %r = scf.if %p -> memref<4xi32> {
      linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
      scf.yield %t : memref<4xi32>
    } else {
      scf.yield %t : memref<4xi32>
    }
    // expected-remark @+1 {{computed before the branch}}
    memref.copy %r, %o : memref<4xi32> to memref<4xi32>
  }
  return
}

// -----

// The same, by way of the loop's argument.
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %k: i32) {
  %zero = arith.constant 0 : index
  %e = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<4xi32> {
    %p = arith.cmpi eq, %j, %zero : index
    %r = scf.if %p -> memref<4xi32> {
      %t = memref.alloc() : memref<4xi32>
      linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
      scf.yield %t : memref<4xi32>
    } else {
      scf.yield %c : memref<4xi32>
    }
    // expected-remark @+1 {{computed before the branch}}
    memref.copy %r, %o : memref<4xi32> to memref<4xi32>
    affine.yield %r : memref<4xi32>
  }
  return
}

// -----

// The loop carries a transposed view, which is read out of step with the scratch buffer.
// obstacle: cast %w : memref<2x2xi32, strided<[1, 2]>> => cast %n : memref<2x2xi32>
func.func @f(%s: memref<2x2xi32, strided<[?, ?]>>) -> memref<2x2xi32, strided<[?, ?]>> {
  %t = memref.alloc() : memref<2x2xi32>
  %r = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<2x2xi32, strided<[?, ?]>> {
    linalg.add ins(%c, %t : memref<2x2xi32, strided<[?, ?]>>, memref<2x2xi32>) outs(%t : memref<2x2xi32>)
    %n = memref.alloc() : memref<2x2xi32>
    // expected-remark @+1 {{its target is already used}}
    memref.copy %t, %n : memref<2x2xi32> to memref<2x2xi32>
    %w = memref.transpose %n (i, j) -> (j, i) : memref<2x2xi32> to memref<2x2xi32, strided<[1, 2]>>
    %y = memref.cast %w : memref<2x2xi32, strided<[1, 2]>> to memref<2x2xi32, strided<[?, ?]>>
    affine.yield %y : memref<2x2xi32, strided<[?, ?]>>
  }
  return %r : memref<2x2xi32, strided<[?, ?]>>
}

// -----

// The loop exchanges its buffers, so its result need not be the one that it starts with.
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %n: index, %k: i32) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  %r:2 = affine.for %j = 0 to %n iter_args(%c = %t, %d = %s) -> (memref<4xi32>, memref<4xi32>) {
    affine.yield %d, %c : memref<4xi32>, memref<4xi32>
  }
  // expected-remark @+1 {{its source comes through 'affine.for'}}
  memref.copy %r#0, %o : memref<4xi32> to memref<4xi32>
  return
}

// -----

// Such a loop cannot take other strides for one of them.
func.func @f(%s: memref<4xi32>, %o: memref<4xi32, strided<[2]>>, %n: index, %k: i32) {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  %r = affine.for %j = 0 to %n iter_args(%c = %t) -> memref<4xi32> {
    affine.yield %s : memref<4xi32>
  }
  // expected-remark @+1 {{cannot take the layout}}
  memref.copy %t, %o : memref<4xi32> to memref<4xi32, strided<[2]>>
  return
}

// -----

// The result escapes.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32) -> memref<4xi32> {
  %t = memref.alloc() : memref<4xi32>
  %r = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<4xi32> {
    memref.store %k, %t[%i] : memref<4xi32>
    %n = memref.alloc() : memref<4xi32>
    // expected-remark @+1 {{its target is returned}}
    memref.copy %t, %n : memref<4xi32> to memref<4xi32>
    affine.yield %n : memref<4xi32>
  }
  "my.keep"(%r) : (memref<4xi32>) -> ()  // obstacle
  return %r : memref<4xi32>
}

// -----

// Each iteration frees the old buffer.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32) -> memref<4xi32> {
  %t = memref.alloc() : memref<4xi32>
  %r = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<4xi32> {
    memref.store %k, %t[%i] : memref<4xi32>
    %n = memref.alloc() : memref<4xi32>
    // expected-remark @+1 {{its target is returned}}
    memref.copy %t, %n : memref<4xi32> to memref<4xi32>
    memref.dealloc %c : memref<4xi32>  // obstacle
    affine.yield %n : memref<4xi32>
  }
  return %r : memref<4xi32>
}

// -----

// An inner loop repeats the update, which must read the old buffer each time.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32) -> memref<4xi32> {
  %t = memref.alloc() : memref<4xi32>
  %r = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<4xi32> {
    affine.for %again = 0 to 2 {  // obstacle
      linalg.add ins(%c, %t : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
    }  // obstacle
    %n = memref.alloc() : memref<4xi32>
    // expected-remark @+1 {{its target is already used}}
    memref.copy %t, %n : memref<4xi32> to memref<4xi32>
    affine.yield %n : memref<4xi32>
  }
  return %r : memref<4xi32>
}

// -----

// The payload of the update stores to the scratch buffer.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32) -> memref<4xi32> {
  %t = memref.alloc() : memref<4xi32>
  %r = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<4xi32> {
    linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%c : memref<4xi32>) outs(%t : memref<4xi32>) {
    ^bb0(%in: i32, %old: i32):
      memref.store %k, %t[%i] : memref<4xi32>  // obstacle
      %y = arith.addi %in, %old : i32
      linalg.yield %y : i32
    }
    %n = memref.alloc() : memref<4xi32>
    // expected-remark @+1 {{its target is already used}}
    memref.copy %t, %n : memref<4xi32> to memref<4xi32>
    affine.yield %n : memref<4xi32>
  }
  return %r : memref<4xi32>
}

// -----

// The update reads a transposed view of the old buffer.
// obstacle: %w, %t : memref<2x2xi32, strided<[1, 2]>> => %c, %t : memref<2x2xi32>
func.func @f(%s: memref<2x2xi32>, %i: index, %k: i32) -> memref<2x2xi32> {
  %t = memref.alloc() : memref<2x2xi32>
  %r = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<2x2xi32> {
    %w = memref.transpose %c (i, j) -> (j, i) : memref<2x2xi32> to memref<2x2xi32, strided<[1, 2]>>
    linalg.add ins(%w, %t : memref<2x2xi32, strided<[1, 2]>>, memref<2x2xi32>) outs(%t : memref<2x2xi32>)
    %n = memref.alloc() : memref<2x2xi32>
    // expected-remark @+1 {{its target is already used}}
    memref.copy %t, %n : memref<2x2xi32> to memref<2x2xi32>
    affine.yield %n : memref<2x2xi32>
  }
  return %r : memref<2x2xi32>
}

// -----

// The same, with a view that a call makes.
// obstacle: %w, %t : memref<2x2xi32, strided<[1, 2]>> => %c, %t : memref<2x2xi32>
func.func private @turn(%m: memref<2x2xi32>) -> memref<2x2xi32, strided<[1, 2]>> {
  %w = memref.transpose %m (i, j) -> (j, i) : memref<2x2xi32> to memref<2x2xi32, strided<[1, 2]>>
  return %w : memref<2x2xi32, strided<[1, 2]>>
}
func.func @f(%s: memref<2x2xi32>, %i: index, %k: i32) -> memref<2x2xi32> {
  %t = memref.alloc() : memref<2x2xi32>
  %r = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<2x2xi32> {
    %w = func.call @turn(%c) : (memref<2x2xi32>) -> memref<2x2xi32, strided<[1, 2]>>  // obstacle
    linalg.add ins(%w, %t : memref<2x2xi32, strided<[1, 2]>>, memref<2x2xi32>) outs(%t : memref<2x2xi32>)
    %n = memref.alloc() : memref<2x2xi32>
    // expected-remark @+1 {{its target is already used}}
    memref.copy %t, %n : memref<2x2xi32> to memref<2x2xi32>
    affine.yield %n : memref<2x2xi32>
  }
  return %r : memref<2x2xi32>
}

// -----

// The new buffer is used above the view that would stand in for it.
func.func @f(%s: memref<?xi32>, %size: index, %i: index, %k: i32) -> memref<?xi32> {
  %t = memref.alloc(%size) : memref<?xi32>
  %r = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<?xi32> {
    memref.store %k, %t[%i] : memref<?xi32>
    %n = memref.alloc(%size) : memref<?xi32>
    %d = memref.dim %n, %i : memref<?xi32>  // obstacle
    %w = memref.cast %t : memref<?xi32> to memref<4xi32>
    // expected-remark @+1 {{its target is returned}}
    memref.copy %w, %n : memref<4xi32> to memref<?xi32>
    affine.yield %n : memref<?xi32>
  }
  return %r : memref<?xi32>
}

// -----

// An outer loop carries the scratch buffer on, and reads it after the result is written.
// obstacle: yield %t => yield %last
func.func @f(%s: memref<4xi32>, %i: index, %k: i32) {
  %e = affine.for %run = 0 to 2 iter_args(%last = %s) -> memref<4xi32> {
    %x0 = memref.load %last[%i] : memref<4xi32>
    vector.print %x0 : i32
    %t = memref.alloc() : memref<4xi32>
    %r = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<4xi32> {
      memref.store %k, %t[%i] : memref<4xi32>
      %n = memref.alloc() : memref<4xi32>
      // expected-remark-re @+1 {{its target may be written at {{.*}}, and its source must not change}}
      memref.copy %t, %n : memref<4xi32> to memref<4xi32>
      affine.yield %n : memref<4xi32>
    }
    linalg.add ins(%r, %r : memref<4xi32>, memref<4xi32>) outs(%r : memref<4xi32>)
    affine.yield %t : memref<4xi32>
  }
  return
}

// -----

// The sizes of the result and the target may differ until a guard has passed.
func.func @f(%o: memref<4xi32>, %n: index, %k: i32, %p: i1) {
  %r = scf.if %p -> memref<?xi32> {
    %t = memref.alloc(%n) : memref<?xi32>
    linalg.fill ins(%k : i32) outs(%t : memref<?xi32>)
    scf.yield %t : memref<?xi32>
  } else {
    %t = memref.alloc(%n) : memref<?xi32>
    linalg.fill ins(%k : i32) outs(%t : memref<?xi32>)
    scf.yield %t : memref<?xi32>
  }
  cf.assert %p, "four elements"
  // expected-remark @+1 {{the sizes may differ}}
  memref.copy %r, %o : memref<?xi32> to memref<4xi32>
  return
}

// -----

// A later loop writes the source as one of its arguments.
func.func @f(%b: memref<4xi32>, %i: index, %k: i32) -> (i32, memref<4xi32>) {
  %s = memref.alloc() : memref<4xi32>
  linalg.add ins(%b, %b : memref<4xi32>, memref<4xi32>) outs(%s : memref<4xi32>)
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{before the last read}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %r:2 = affine.for %j = 0 to 2 iter_args(%c = %s, %d = %b) -> (memref<4xi32>, memref<4xi32>) {
    memref.store %k, %c[%i] : memref<4xi32>
    affine.yield %d, %c : memref<4xi32>, memref<4xi32>
  }
  %x = memref.load %t[%i] : memref<4xi32>
  return %x, %s : i32, memref<4xi32>
}
