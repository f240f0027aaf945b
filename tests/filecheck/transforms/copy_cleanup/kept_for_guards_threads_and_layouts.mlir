// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'copy-cleanup{assume-noalias=true}' > %t
// RUN: kernelgen-opt %s -split-input-file -allow-unregistered-dialect -copy-cleanup=assume-noalias=true --remarks -verify-diagnostics
// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -f kernelgen -t kernelgen | cmp - %t

// The view is made above the guard.
func.func @f(%big: memref<8xi32>, %i: index, %k: i32, %p: i1) {
  %w = memref.subview %big[%i] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: ?>>
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  cf.assert %p, "checked"
  // expected-remark @+1 {{may not be valid until 'cf.assert'}}
  memref.copy %t, %w : memref<4xi32> to memref<4xi32, strided<[1], offset: ?>>
  return
}

// -----

// A loop that never ends is a guard too.
func.func @f(%big: memref<8xi32>, %i: index, %k: i32, %p: i1) {
  %w = memref.subview %big[%i] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: ?>>
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  scf.while : () -> () {
    scf.condition(%p)
  } do {
    scf.yield
  }
  // expected-remark @+1 {{may not be valid until 'scf.while'}}
  memref.copy %t, %w : memref<4xi32> to memref<4xi32, strided<[1], offset: ?>>
  return
}

// -----

func.func private @hang(%p: i1) {
  cf.br ^again
^again:
  cf.cond_br %p, ^again, ^done
^done:
  return
}
func.func @f(%big: memref<8xi32>, %i: index, %k: i32, %p: i1) {
  %w = memref.subview %big[%i] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: ?>>
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  call @hang(%p) : (i1) -> ()
  // expected-remark @+1 {{may not be valid until 'func.call'}}
  memref.copy %t, %w : memref<4xi32> to memref<4xi32, strided<[1], offset: ?>>
  return
}

// -----

// The guard says whether the target has been freed.
func.func @f(%q: i1, %i: index, %k: i32, %p: i1) {
  %b = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%b : memref<4xi32>)
  scf.if %q {
    memref.dealloc %b : memref<4xi32>
  }
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  cf.assert %p, "checked"
  // expected-remark @+1 {{may not be valid until 'cf.assert'}}
  memref.copy %t, %b : memref<4xi32> to memref<4xi32>
  "my.keep"(%b) : (memref<4xi32>) -> ()
  return
}

// -----

// The caller makes the view.
func.func private @put(%w: memref<4xi32, strided<[1], offset: ?>>, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  %zero = arith.constant 0 : index
  memref.store %k, %t[%zero] : memref<4xi32>
  cf.assert %p, "checked"
  // expected-remark @+1 {{may not be valid until 'cf.assert'}}
  memref.copy %t, %w : memref<4xi32> to memref<4xi32, strided<[1], offset: ?>>
  return
}
func.func @f(%big: memref<8xi32>, %i: index, %k: i32, %p: i1) {
  %w = memref.subview %big[%i] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: ?>>
  call @put(%w, %k, %p) : (memref<4xi32, strided<[1], offset: ?>>, i32, i1) -> ()
  return
}

// -----

// The fill of a border is guarded, though the copy is not.
func.func @f(%i: index, %k: i32, %p: i1) {
  %big = memref.alloc() : memref<8xi32>
  %low = memref.subview %big[0] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1]>>
  %w = memref.subview %big[%i] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: ?>>
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  cf.assert %p, "checked"
  linalg.fill ins(%k : i32) outs(%w : memref<4xi32, strided<[1], offset: ?>>)
  // expected-remark @+1 {{may not be valid until 'cf.assert'}}
  memref.copy %t, %low : memref<4xi32> to memref<4xi32, strided<[1]>>
  %x = memref.load %big[%i] : memref<8xi32>
  return
}

// -----

// The source's view would have to move above the guard.
func.func @f(%big: memref<8xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  %early = memref.cast %t : memref<4xi32> to memref<4xi32, strided<[1], offset: ?>>
  cf.assert %p, "checked"
  %w = memref.subview %big[%i] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: ?>>
  // expected-remark-re @+1 {{its source needs 'memref.subview' at {{.*}}, which cannot move up}}
  memref.copy %w, %t : memref<4xi32, strided<[1], offset: ?>> to memref<4xi32>
  %either = arith.select %p, %early, %early : memref<4xi32, strided<[1], offset: ?>>
  %x = memref.load %either[%i] : memref<4xi32, strided<[1], offset: ?>>
  return
}

// -----

// Any tensor may share a buffer.
func.func @f(%out: memref<4xi32>, %old: tensor<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  %x = tensor.extract %old[%i] : tensor<4xi32>
  // expected-remark @+1 {{may be read by 'tensor.extract'}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  return
}

// -----

func.func @f(%out: memref<4xi32>, %old: tensor<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  %x = bufferization.to_buffer %old : tensor<4xi32> to memref<4xi32>
  // expected-remark @+1 {{may be read by 'bufferization.to_buffer'}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  return
}

// -----

// An index that is read from a tensor stays below the writes before it.
func.func @f(%where: tensor<index>, %shared: memref<index>, %i: index, %k: i32, %p: i1) {
  %big = memref.alloc() : memref<8xi32>
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  memref.store %i, %shared[] : memref<index>
  %at = tensor.extract %where[] : tensor<index>
  %w = memref.subview %big[%at] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: ?>>
  // expected-remark @+1 {{needs 'tensor.extract'}}
  memref.copy %t, %w : memref<4xi32> to memref<4xi32, strided<[1], offset: ?>>
  %x = memref.load %big[%i] : memref<8xi32>
  return
}

// -----

// `restrict` lets the bufferizer compute in the buffer earlier.
func.func @f(%out: memref<4xi32>, %v: tensor<4xi32>) {
  %b = memref.alloc() : memref<4xi32>
  bufferization.materialize_in_destination %v in restrict writable %b : (tensor<4xi32>, memref<4xi32>) -> ()
  // expected-remark @+1 {{its source escapes}}
  memref.copy %b, %out : memref<4xi32> to memref<4xi32>
  return
}

// -----

// An atomic op may hand the source to another thread.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %flag = memref.get_global @flag : memref<i32>
  %mine = memref.get_global @mine : memref<4xi32>
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{may be written by 'memref.atomic_rmw'}}
  memref.copy %mine, %t : memref<4xi32> to memref<4xi32>
  %old = memref.atomic_rmw addi %k, %flag[] : (i32, memref<i32>) -> i32
  %x = memref.load %t[%i] : memref<4xi32>
  return
}
memref.global @flag : memref<i32> = dense<0>
memref.global @mine : memref<4xi32> = dense<0>

// -----

// So may a barrier or an atomic op between the iterations of a parallel loop.
func.func @gpu_barrier(%i: index, %k: i32, %p: i1) {
  %s = memref.alloc() : memref<4xi32>
  %flag = memref.alloc() : memref<i32>
  scf.forall (%thread) in (2) {
  scf.if %p {
    memref.store %k, %s[%thread] : memref<4xi32>
  }
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{may be written by 'gpu.barrier'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  gpu.barrier
  %x = memref.load %t[%i] : memref<4xi32>
  }
  return
}
func.func @memref_atomic_rmw(%i: index, %k: i32, %p: i1) {
  %s = memref.alloc() : memref<4xi32>
  %flag = memref.alloc() : memref<i32>
  scf.forall (%thread) in (2) {
  scf.if %p {
    memref.store %k, %s[%thread] : memref<4xi32>
  }
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{may be written by 'memref.atomic_rmw'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %old = memref.atomic_rmw addi %k, %flag[] : (i32, memref<i32>) -> i32
  %x = memref.load %t[%i] : memref<4xi32>
  }
  return
}

// -----

// The callee runs in several threads at once.
func.func private @work(%s: memref<4xi32>, %i: index) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{may be written by 'gpu.barrier'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  gpu.barrier
  %x = memref.load %t[%i] : memref<4xi32>
  return
}
func.func @f(%i: index, %k: i32, %p: i1) {
  %s = memref.alloc() : memref<4xi32>
  scf.forall (%thread) in (2) {
    memref.store %k, %s[%thread] : memref<4xi32>
    func.call @work(%s, %i) : (memref<4xi32>, index) -> ()
  }
  return
}

// -----

// These regions run at the same time.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  "tf_device.parallel_execute"() ({
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{may run it at any time}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  tf_device.return
  }, {
  tf_device.return
  }) : () -> ()
  return
}

// -----

// A copy works at any address, and a load does not.
func.func @f(%s: memref<2xvector<8xf32>>, %i: index) {
  %t = memref.alloc() : memref<2xvector<8xf32>>
  // expected-remark @+1 {{may lack the alignment that vector<8xf32> implies}}
  memref.copy %s, %t : memref<2xvector<8xf32>> to memref<2xvector<8xf32>>
  %x = memref.load %t[%i] : memref<2xvector<8xf32>>
  return
}

// -----

func.func @f(%s: memref<2xf128>, %i: index) {
  %t = memref.alloc() : memref<2xf128>
  // expected-remark @+1 {{may lack the alignment that f128 implies}}
  memref.copy %s, %t : memref<2xf128> to memref<2xf128>
  %x = memref.load %t[%i] : memref<2xf128>
  return
}

// -----

func.func @f(%p: i1, %i: index) {
  %c1 = arith.constant 1 : index
  %raw = memref.alloc() : memref<16xi8>
  "my.fill"(%raw) : (memref<16xi8>) -> ()
  %s = memref.view %raw[%c1][] : memref<16xi8> to memref<2xf32>
  %t = memref.alloc() : memref<2xf32>
  // expected-remark @+1 {{may lack the alignment that f32 implies}}
  memref.copy %s, %t : memref<2xf32> to memref<2xf32>
  %x = memref.load %t[%i] : memref<2xf32>
  return
}

// -----

func.func @f(%raw: memref<32xi8>, %i: index) {
  %c8 = arith.constant 8 : index
  %s = memref.view %raw[%c8][] : memref<32xi8> to memref<2xf64>
  %t = memref.alloc() : memref<2xf64>
  // expected-remark @+1 {{may lack the alignment that f64 implies}}
  memref.copy %s, %t : memref<2xf64> to memref<2xf64>
  %x = memref.load %t[%i] : memref<2xf64>
  return
}

// -----

func.func private @aligned(%m: memref<4xi32> {llvm.align = 64}, %i: index) {
  %x = memref.load %m[%i] : memref<4xi32>
  return
}
func.func @f(%s: memref<4xi32>, %i: index) {
  %t = memref.alloc() {alignment = 64} : memref<4xi32>
  // expected-remark @+1 {{relies on an alignment}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  call @aligned(%t, %i) : (memref<4xi32>, index) -> ()
  return
}

// -----

// A caller has promised not to read the target.
func.func private @compute(%out: memref<4xi32>, %i: index, %k: i32) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %k, %t[%i] : memref<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  // expected-remark @+1 {{its target is write-only}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  return
}
func.func @f(%out: memref<4xi32> {llvm.writeonly}, %i: index, %k: i32, %p: i1) {
  call @compute(%out, %i, %k) : (memref<4xi32>, index, i32) -> ()
  return
}

// -----

// These may run past the end of a row.
func.func @f(%s: memref<2x2xi32, strided<[4, 1]>>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %t = memref.alloc() : memref<2x2xi32>
  // expected-remark-re @+1 {{'vector.load' at {{.*}} may run past a row's end, and its source has other strides}}
  memref.copy %s, %t : memref<2x2xi32, strided<[4, 1]>> to memref<2x2xi32>
  scf.for %j = %c0 to %c2 step %c1 {
    %x = vector.load %t[%c0, %j] : memref<2x2xi32>, vector<2xi32>
  }
  return
}

// -----

func.func private @gather(%m: memref<2x2xi32, strided<[?, 1]>>, %i: index, %at: vector<2xi32>, %on: vector<2xi1>) {
  %x = vector.gather %m[%i, %i] [%at], %on, %at : memref<2x2xi32, strided<[?, 1]>>, vector<2xi32>, vector<2xi1>, vector<2xi32> into vector<2xi32>
  return
}
func.func @f(%s: memref<2x2xi32, strided<[4, 1]>>, %i: index, %at: vector<2xi32>, %on: vector<2xi1>) {
  %t = memref.alloc() : memref<2x2xi32>
  // expected-remark @+1 {{may run past a row's end}}
  memref.copy %s, %t : memref<2x2xi32, strided<[4, 1]>> to memref<2x2xi32>
  %m = memref.cast %t : memref<2x2xi32> to memref<2x2xi32, strided<[?, 1]>>
  call @gather(%m, %i, %at, %on) : (memref<2x2xi32, strided<[?, 1]>>, index, vector<2xi32>, vector<2xi1>) -> ()
  return
}

// -----

// This runs past the end of its view.
func.func @f(%big: memref<8xi32>, %i: index, %v: vector<4xi32>) {
  %low = memref.subview %big[0] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1]>>
  %high = memref.subview %big[4] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: 4>>
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source is written at}}
  memref.copy %high, %t : memref<4xi32, strided<[1], offset: 4>> to memref<4xi32>
  vector.store %v, %low[%i] : memref<4xi32, strided<[1]>>, vector<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  return
}

// -----

// MLIR cannot lower a view with a negative offset.
func.func @f(%s: memref<4xi32, strided<[-1]>>) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{cannot take the layout}}
  memref.copy %s, %t : memref<4xi32, strided<[-1]>> to memref<4xi32>
  %v = memref.subview %t[1] [1] [1] : memref<4xi32> to memref<i32, strided<[], offset: 1>>
  %x = memref.load %v[] : memref<i32, strided<[], offset: 1>>
  return
}

// -----

// The size of a temporary of the function's body is an affine symbol anywhere.
func.func @f(%a: memref<?xi32>, %n: index, %i: index, %p: i1) {
  %t = memref.alloc(%n) : memref<?xi32>
  affine.for %k = 0 to 2 {
  %s = memref.subview %a[0] [%n] [1] : memref<?xi32> to memref<?xi32, strided<[1]>>
  // expected-remark @+1 {{is an affine symbol}}
  memref.copy %s, %t : memref<?xi32, strided<[1]>> to memref<?xi32>
  %size = memref.dim %t, %i : memref<?xi32>
  %twice = arith.addi %size, %size : index
  %either = arith.select %p, %t, %t : memref<?xi32>
  %x = affine.load %either[symbol(%twice) floordiv 4] : memref<?xi32>
  }
  return
}
