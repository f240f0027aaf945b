// reversed_in_place: An iteration reads what an earlier one has written.
// STOPS: argument 0 ends with other terms
// The sampler finds a counterexample.
func.func @f(%a: memref<4xi32>) {
  CONSTANTS
  %t = memref.alloca() : memref<4xi32>
  linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : memref<4xi32>) outs(%t : memref<4xi32>) { // BEFORE
      ins(%a : memref<4xi32>) outs(%a : memref<4xi32>) { // AFTER
  ^bb0(%x: i32, %y: i32):
    %z = arith.muli %x, %x : i32
    linalg.yield %z : i32
  }
  memref.copy %t, %a : memref<4xi32> to memref<4xi32> // BEFORE
  return
}

// -----

// transposed_in_place: The same, although the op only moves elements.
// STOPS: the first op to compute something new is linalg.transpose
// The sampler finds a counterexample.
func.func @f(%a: memref<2x2xi32>) {
  CONSTANTS
  %t = memref.alloca() : memref<2x2xi32>
  linalg.transpose ins(%a : memref<2x2xi32>) outs(%t : memref<2x2xi32>) permutation = [1, 0] // BEFORE
  linalg.transpose ins(%a : memref<2x2xi32>) outs(%a : memref<2x2xi32>) permutation = [1, 0] // AFTER
  memref.copy %t, %a : memref<2x2xi32> to memref<2x2xi32> // BEFORE
  return
}

// -----

// written_twice: The maps are equal, but two iterations write each element.
// STOPS: argument 0 ends with other terms
// The sampler finds a counterexample.
func.func @f(%a: memref<4xi32>) {
  CONSTANTS
  %t = memref.alloca() : memref<4xi32>
  %shape = memref.alloca() : memref<2xi32>
  linalg.generic {indexing_maps = [affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]}
      ins(%shape, %a : memref<2xi32>, memref<4xi32>) outs(%t : memref<4xi32>) { // BEFORE
      ins(%shape, %a : memref<2xi32>, memref<4xi32>) outs(%a : memref<4xi32>) { // AFTER
  ^bb0(%unused: i32, %x: i32, %y: i32):
    %z = arith.addi %x, %one : i32
    linalg.yield %z : i32
  }
  memref.copy %t, %a : memref<4xi32> to memref<4xi32> // BEFORE
  return
}

// -----

// loaded_in_body: The body reads the output itself.
// STOPS: BEFORE does not do the same
// The sampler finds a counterexample.
func.func @f(%a: memref<4xi32>) {
  CONSTANTS
  %t = memref.alloca() : memref<4xi32>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : memref<4xi32>) outs(%t : memref<4xi32>) { // BEFORE
      ins(%a : memref<4xi32>) outs(%a : memref<4xi32>) { // AFTER
  ^bb0(%x: i32, %y: i32):
    %first = memref.load %a[%c0] : memref<4xi32>
    %z = arith.addi %x, %first : i32
    linalg.yield %z : i32
  }
  memref.copy %t, %a : memref<4xi32> to memref<4xi32> // BEFORE
  return
}

// -----

// shifted_in_place: The output is the input, one element on.
// STOPS: argument 0 ends with other terms
// The sampler finds a counterexample.
func.func @f(%a: memref<5xi32>) {
  CONSTANTS
  %low = memref.subview %a[0] [4] [1] : memref<5xi32> to memref<4xi32, strided<[1]>>
  %high = memref.subview %a[1] [4] [1] : memref<5xi32> to memref<4xi32, strided<[1], offset: 1>>
  %t = memref.alloca() : memref<4xi32>
  memref.copy %low, %t : memref<4xi32, strided<[1]>> to memref<4xi32>
  linalg.add ins(%t, %t : memref<4xi32>, memref<4xi32>) outs(%high : memref<4xi32, strided<[1], offset: 1>>) // BEFORE
  linalg.add ins(%low, %low : memref<4xi32, strided<[1]>>, memref<4xi32, strided<[1]>>) outs(%high : memref<4xi32, strided<[1], offset: 1>>) // AFTER
  return
}

// -----

// accumulator: The op reads its output, which has lost its fill.
// STOPS: argument 1 ends with other terms
// The sampler finds a counterexample.
func.func @f(%a: memref<2x2xi32>, %b: memref<2x2xi32> {llvm.noalias}) {
  CONSTANTS
  linalg.fill ins(%one : i32) outs(%b : memref<2x2xi32>) // BEFORE
  linalg.matmul ins(%a, %a : memref<2x2xi32>, memref<2x2xi32>) outs(%b : memref<2x2xi32>)
  return
}

// -----

// loop_reversed: A loop that is one step reads what it has written.
// STOPS: BEFORE does not do the same
// The sampler finds a counterexample.
func.func @f(%a: memref<200xi32>) {
  CONSTANTS
  %t = memref.alloca() : memref<200xi32>
  scf.for %i = %c0 to %c200 step %c1 {
    %j = affine.apply affine_map<(i) -> (199 - i)>(%i)
    %x = memref.load %a[%j] : memref<200xi32>
    %y = arith.muli %x, %x : i32
    memref.store %y, %t[%i] : memref<200xi32> // BEFORE
    memref.store %y, %a[%i] : memref<200xi32> // AFTER
  }
  memref.copy %t, %a : memref<200xi32> to memref<200xi32> // BEFORE
  return
}

// -----

// arguments_overlap: The output may be the input, shifted.
// STOPS: ends with other terms
// The sampler finds a counterexample.
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>) {
  CONSTANTS
  %t = memref.alloca() : memref<4xi32>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : memref<4xi32>) outs(%t : memref<4xi32>) { // BEFORE
      ins(%a : memref<4xi32>) outs(%b : memref<4xi32>) { // AFTER
  ^bb0(%x: i32, %y: i32):
    %z = arith.muli %x, %x : i32
    linalg.yield %z : i32
  }
  memref.copy %t, %b : memref<4xi32> to memref<4xi32> // BEFORE
  return
}

// -----

// writes_swapped: Two arguments may be one.
// STOPS: ends with other terms
// The sampler finds a counterexample.
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>) {
  CONSTANTS
  memref.store %one, %a[%c0] : memref<4xi32> // BEFORE
  memref.store %two, %b[%c0] : memref<4xi32>
  memref.store %one, %a[%c0] : memref<4xi32> // AFTER
  return
}

// -----

// global_overlaps: An argument may be a public global.
// STOPS: result 0 ends with other terms
// The sampler finds a counterexample.
memref.global @g : memref<4xi32> = dense<0>
func.func @f(%a: memref<4xi32>) -> i32 {
  CONSTANTS
  %g = memref.get_global @g : memref<4xi32>
  memref.store %one, %g[%c0] : memref<4xi32> // AFTER
  %x = memref.load %a[%c0] : memref<4xi32>
  memref.store %one, %g[%c0] : memref<4xi32> // BEFORE
  return %x : i32
}

// -----

// copy_overlaps: The two sides of a copy must not overlap.
// STOPS: the copy may overlap
// The sampler finds a counterexample.
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>) {
  CONSTANTS
  %t = memref.alloca() : memref<4xi32>
  memref.copy %a, %t : memref<4xi32> to memref<4xi32> // BEFORE
  memref.copy %t, %b : memref<4xi32> to memref<4xi32> // BEFORE
  memref.copy %a, %b : memref<4xi32> to memref<4xi32> // AFTER
  return
}

// -----

// new_access: The caller may have freed an argument that BEFORE leaves alone.
// STOPS: it reads argument 0
// The sampler finds a counterexample.
func.func @f(%a: memref<4xi32>) {
  CONSTANTS
  %x = memref.load %a[%c0] : memref<4xi32> // AFTER
  return
}

// -----

// new_write: An argument that is only read may be constant.
// STOPS: it writes argument 0
func.func @f(%a: memref<4xi32>) {
  CONSTANTS
  %x = memref.load %a[%c0] : memref<4xi32>
  memref.store %x, %a[%c0] : memref<4xi32> // AFTER
  return
}

// -----

// becomes_poison: A value must not become poison.
// STOPS: result 0 ends with other terms
// The sampler finds a counterexample.
func.func @f() -> i32 {
  CONSTANTS
  %t = memref.alloca() : memref<4xi32>
  memref.store %one, %t[%c0] : memref<4xi32> // BEFORE
  %x = memref.load %t[%c0] : memref<4xi32>
  %y = arith.addi %x, %x : i32
  return %y : i32
}

// -----

// arena_overlaps: A buffer of another type overwrites a part of a live one.
// STOPS: result 0 ends with other terms
// The sampler finds a counterexample.
func.func @f(%a: memref<4xi32>, %n: i64) -> (i32, i64) {
  CONSTANTS
  %s = memref.alloca() : memref<4xi32> // BEFORE
  %t = memref.alloca() : memref<2xi64> // BEFORE
  %arena = memref.alloca() {alignment = 16} : memref<32xi8> // AFTER
  %at = arith.constant 8 : index // AFTER
  %s = memref.view %arena[%c0][] : memref<32xi8> to memref<4xi32> // AFTER
  %t = memref.view %arena[%at][] : memref<32xi8> to memref<2xi64> // AFTER
  memref.copy %a, %s : memref<4xi32> to memref<4xi32>
  memref.store %n, %t[%c0] : memref<2xi64>
  %x = memref.load %s[%c3] : memref<4xi32>
  %y = memref.load %t[%c0] : memref<2xi64>
  return %x, %y : i32, i64
}

// -----

// use_after_free: A dead load still faults.
// STOPS: after it was freed
// The sampler finds a counterexample.
func.func @f() {
  CONSTANTS
  %t = memref.alloc() : memref<4xi32>
  memref.dealloc %t : memref<4xi32>
  %x = memref.load %t[%c0] : memref<4xi32> // AFTER
  return
}

// -----

// frees_a_view: The pointer of a view is not that of its arena.
// STOPS: into the middle of an allocation
func.func @f() {
  CONSTANTS
  %arena = memref.alloc() : memref<32xi8>
  %t = memref.view %arena[%c4][] : memref<32xi8> to memref<4xi32>
  memref.dealloc %arena : memref<32xi8> // BEFORE
  memref.dealloc %t : memref<4xi32> // AFTER
  return
}

// -----

// leak: A deallocation has gone.
// STOPS: AFTER leaks 1
// The sampler finds a counterexample.
func.func @f() {
  CONSTANTS
  %t = memref.alloc() : memref<4xi32>
  memref.dealloc %t : memref<4xi32> // BEFORE
  return
}

// -----

// misaligned: The arena is less aligned than the access needs, though the sum of the two is not.
// STOPS: aligned to 32 bytes
func.func @f() {
  CONSTANTS
  %arena = memref.alloca() {alignment = 32} : memref<64xi8> // BEFORE
  %at = arith.constant 32 : index // BEFORE
  %arena = memref.alloca() {alignment = 16} : memref<64xi8> // AFTER
  %at = arith.constant 16 : index // AFTER
  %t = memref.view %arena[%at][] : memref<64xi8> to memref<4xi32>
  memref.store %one, %t[%c0] {alignment = 32} : memref<4xi32>
  return
}

// -----

// returns_argument: The result was a new buffer.
// STOPS: shares other memory
// The sampler finds a counterexample.
func.func @f(%a: memref<4xi32>) -> memref<4xi32> {
  CONSTANTS
  %t = memref.alloc() : memref<4xi32> // BEFORE
  memref.copy %a, %t : memref<4xi32> to memref<4xi32> // BEFORE
  return %t : memref<4xi32> // BEFORE
  return %a : memref<4xi32> // AFTER
}

// -----

// race: The iterations of a parallel loop share a buffer.
// STOPS: its iterations may race
func.func @f(%a: memref<4xi32>) {
  CONSTANTS
  %t = memref.alloca() : memref<i32> // AFTER
  scf.forall (%i) in (4) {
    %t = memref.alloca() : memref<i32> // BEFORE
    %x = memref.load %a[%i] : memref<4xi32>
    memref.store %x, %t[] : memref<i32>
    %y = memref.load %t[] : memref<i32>
    %z = arith.addi %y, %y : i32
    memref.store %z, %a[%i] : memref<4xi32>
  }
  return
}

// -----

// clone_written: MLIR may replace a clone by its source.
// STOPS: a buffer of a bufferization.clone
func.func @f(%a: memref<4xi32>) -> memref<4xi32> {
  CONSTANTS
  %t = memref.alloc() : memref<4xi32> // BEFORE
  memref.copy %a, %t : memref<4xi32> to memref<4xi32> // BEFORE
  %t = bufferization.clone %a : memref<4xi32> to memref<4xi32> // AFTER
  memref.store %one, %a[%c0] : memref<4xi32>
  return %t : memref<4xi32>
}

// -----

// write_only: The caller was promised that the argument is not read.
// STOPS: the promise llvm.writeonly
func.func @f(%a: memref<4xi32> {llvm.writeonly}) -> i32 {
  CONSTANTS
  memref.store %one, %a[%c0] : memref<4xi32>
  %x = memref.load %a[%c0] : memref<4xi32> // AFTER
  return %one : i32 // BEFORE
  return %x : i32 // AFTER
}

// -----

// wrong_branch: One way of a branch on data differs.
// STOPS: argument 0 ends with other terms
// The sampler finds a counterexample.
func.func @f(%a: memref<4xi32>, %x: i32) {
  CONSTANTS
  %less = arith.cmpi slt, %x, %one : i32
  %true = arith.constant true
  %more = arith.xori %less, %true : i1
  scf.if %less { memref.store %one, %a[%c0] : memref<4xi32> }
  scf.if %more { memref.store %two, %a[%c0] : memref<4xi32> } // BEFORE
  scf.if %less {} else { memref.store %one, %a[%c0] : memref<4xi32> } // AFTER
  return
}

// -----

// new_branch: The condition may be poison.
// STOPS: depends on an uninitialised value
// The sampler finds a counterexample.
func.func @f(%x: i32) {
  CONSTANTS
  %y = arith.shli %one, %x : i32
  %less = arith.cmpi slt, %y, %one : i32
  scf.if %less {} // AFTER
  return
}

// -----

// one_offset: The rewrite is wrong for the last offset only.
// STOPS: result 0 ends with other terms
// The sampler finds a counterexample.
func.func @f(%a: memref<4xi32>, %i: index) -> i32 {
  CONSTANTS
  %x = memref.load %a[%c3] : memref<4xi32> // BEFORE
  %t = memref.alloca() : memref<2xi32>
  %w = memref.subview %a[%i] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: ?>>
  linalg.fill ins(%one : i32) outs(%t : memref<2xi32>) // BEFORE
  memref.copy %t, %w : memref<2xi32> to memref<2xi32, strided<[1], offset: ?>> // BEFORE
  linalg.fill ins(%one : i32) outs(%w : memref<2xi32, strided<[1], offset: ?>>) // AFTER
  %x = memref.load %a[%c3] : memref<4xi32> // AFTER
  return %x : i32
}

// -----

// early_division: An op that may fault moves above an effect.
// STOPS: only after a later effect
// The sampler finds a counterexample.
func.func @f(%x: i32) -> i32 {
  CONSTANTS
  %y = arith.divsi %one, %x : i32 // AFTER
  vector.print %x : i32
  %y = arith.divsi %one, %x : i32 // BEFORE
  return %y : i32
}

// -----

// early_load: So does a load at an unknown index.
// STOPS: may be out of bounds
// The sampler finds a counterexample.
func.func @f(%a: memref<4xi32>, %i: index, %ok: i1) -> i32 {
  CONSTANTS
  %x = memref.load %a[%i] : memref<4xi32> // AFTER
  cf.assert %ok, "in bounds"
  %x = memref.load %a[%i] : memref<4xi32> // BEFORE
  return %x : i32
}

// -----

// effects_swapped: Effects keep their order.
// STOPS: BEFORE does not do the same
// The sampler finds a counterexample.
func.func @f(%x: i32) {
  CONSTANTS
  vector.print %x : i32 // BEFORE
  vector.print %one : i32
  vector.print %x : i32 // AFTER
  return
}

// -----

// kept_buffer: Unknown code may look at a buffer again in a later call.
// STOPS: BEFORE does not do the same
// The sampler finds a counterexample.
func.func private @use(memref<4xi32>)
func.func @f() {
  CONSTANTS
  %s = memref.alloc() : memref<4xi32>
  %t = memref.alloc() : memref<4xi32>
  func.call @use(%t) : (memref<4xi32>) -> ()
  memref.store %one, %t[%c0] : memref<4xi32> // BEFORE
  func.call @use(%s) : (memref<4xi32>) -> ()
  memref.store %two, %t[%c0] : memref<4xi32>
  return
}

// -----

// private_state: The next call reads what this one leaves.
// STOPS: global @g ends with other terms
// The sampler finds a counterexample.
memref.global "private" @g : memref<4xi32> = dense<0>
func.func @f() -> i32 {
  CONSTANTS
  %g = memref.get_global @g : memref<4xi32>
  %x = memref.load %g[%c0] : memref<4xi32>
  memref.store %one, %g[%c0] : memref<4xi32> // BEFORE
  return %x : i32
}

// -----

// assume_noalias_loop: A loop that is one step uses its arguments, so they may still overlap.
// STOPS: BEFORE does not do the same
// The sampler finds a counterexample.
// With assume-noalias.
func.func @f(%a: memref<200xi32>, %b: memref<200xi32>) -> i32 {
  CONSTANTS
  %t = memref.alloca() : memref<200xi32>
  linalg.fill ins(%one : i32) outs(%t : memref<200xi32>)
  linalg.fill ins(%two : i32) outs(%b : memref<200xi32>) // AFTER
  %s = scf.for %i = %c0 to %c200 step %c1 iter_args(%u = %one) -> i32 {
    %x = memref.load %a[%i] : memref<200xi32>
    %y = arith.addi %u, %x : i32
    scf.yield %y : i32
  }
  linalg.fill ins(%two : i32) outs(%b : memref<200xi32>) // BEFORE
  return %s : i32
}

// -----

// assume_noalias_step: So do a load and a store at unknown indices.
// STOPS: result 0 ends with other terms
// The sampler finds a counterexample.
// With assume-noalias.
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %i: index, %j: index) -> i32 {
  CONSTANTS
  memref.store %one, %b[%j] : memref<4xi32> // AFTER
  %x = memref.load %a[%i] : memref<4xi32>
  memref.store %one, %b[%j] : memref<4xi32> // BEFORE
  return %x : i32
}

// -----

// bad_view_in_linalg: A bad view that a step never uses is no fault of BEFORE, and excuses nothing.
// STOPS: it may fault: a slice
// The sampler finds a counterexample.
func.func @f(%c: i1, %a: memref<4xi32>, %o: memref<4xi32>) -> i32 {
  CONSTANTS
  %at = scf.if %c -> index { scf.yield %c7 : index } else { scf.yield %c0 : index }
  %m = memref.subview %a[%at] [1] [1] : memref<4xi32> to memref<1xi32, strided<[1], offset: ?>>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%o : memref<4xi32>) {
  ^bb0(%old: i32):
    %v = scf.if %c -> i32 { scf.yield %one : i32 } else {
      %x = memref.load %m[%c0] : memref<1xi32, strided<[1], offset: ?>>
      scf.yield %x : i32
    }
    linalg.yield %v : i32
  }
  %r = arith.select %c, %one, %one : i32 // BEFORE
  %r = arith.select %c, %two, %one : i32 // AFTER
  return %r : i32
}

// -----

// freed_in_step: Nor is a freed buffer that a loop never uses.
// STOPS: it may fault: use of
// The sampler finds a counterexample.
func.func @f(%c: i1) -> i32 {
  CONSTANTS
  %m = memref.alloc() : memref<4xi32>
  memref.store %one, %m[%c0] : memref<4xi32>
  scf.if %c { memref.dealloc %m : memref<4xi32> }
  %s = scf.for %i = %c0 to %c200 step %c1 iter_args(%t = %one) -> i32 {
    %v = scf.if %c -> i32 { scf.yield %one : i32 } else {
      %x = memref.load %m[%c0] : memref<4xi32>
      scf.yield %x : i32
    }
    %u = arith.addi %t, %v : i32
    scf.yield %u : i32
  }
  scf.if %c { } else { memref.dealloc %m : memref<4xi32> }
  %r = arith.select %c, %one, %s : i32 // BEFORE
  %r = arith.select %c, %two, %s : i32 // AFTER
  return %r : i32
}

// -----

// freed_noalias_call: Nor is a freed buffer that a callee never uses.
// STOPS: it may fault: use of
// The sampler finds a counterexample.
func.func private @h(%a: memref<4xi32> {llvm.noalias}, %b: memref<4xi32>) { return }
func.func @f(%c: i1) -> i32 {
  CONSTANTS
  scf.if %c {
    %m = memref.alloc() : memref<4xi32>
    memref.dealloc %m : memref<4xi32>
    func.call @h(%m, %m) : (memref<4xi32>, memref<4xi32>) -> ()
  }
  %r = arith.select %c, %one, %one : i32 // BEFORE
  %r = arith.select %c, %two, %one : i32 // AFTER
  return %r : i32
}

// -----

// dispatch_effect: A pure op may name code that has an effect.
// STOPS: AFTER does not have this effect
// The sampler finds a counterexample.
func.func private @ext()
flow.executable private @e {
  flow.executable.export public @k
  builtin.module {
    func.func @k() {
      %f = arith.constant false
      cf.assert %f, "no"
      return
    }
  }
}
func.func @f(%x: i32) -> i32 {
  flow.dispatch @e::@k() : () -> () // BEFORE
  return %x : i32
}

// -----

// layout_in_step: The layout of an allocation in a loop is a part of the loop.
// STOPS: a view whose elements overlap
// The sampler finds a counterexample.
func.func @f(%x: i32) -> i32 {
  CONSTANTS
  %s = scf.for %i = %c0 to %c200 step %c1 iter_args(%t = %x) -> i32 {
    %m = memref.alloca() : memref<2x2xi32> // BEFORE
    %m = memref.alloca() : memref<2x2xi32, strided<[1, 1]>> // AFTER
    memref.store %t, %m[%c0, %c1] : memref<2x2xi32> // BEFORE
    memref.store %t, %m[%c0, %c1] : memref<2x2xi32, strided<[1, 1]>> // AFTER
    memref.store %two, %m[%c1, %c0] : memref<2x2xi32> // BEFORE
    memref.store %two, %m[%c1, %c0] : memref<2x2xi32, strided<[1, 1]>> // AFTER
    %v = memref.load %m[%c0, %c1] : memref<2x2xi32> // BEFORE
    %v = memref.load %m[%c0, %c1] : memref<2x2xi32, strided<[1, 1]>> // AFTER
    scf.yield %v : i32
  }
  return %s : i32
}

// -----

// negzero_global: xDSL prints these two initial values alike.
// STOPS: result 0 ends with other terms
// The sampler finds a counterexample.
memref.global "private" @g : memref<2xf32> = dense<[0.0, -0.0]> // BEFORE
memref.global "private" @g : memref<2xf32> = dense<[0.0, 0.0]> // AFTER
func.func @f() -> f32 {
  %c1 = arith.constant 1 : index
  %g = memref.get_global @g : memref<2xf32>
  %x = memref.load %g[%c1] : memref<2xf32>
  return %x : f32
}

// -----

// negzero_step: And these two constants.
// STOPS: BEFORE does not do the same
// The sampler finds a counterexample.
func.func @f(%o: memref<2xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%o : memref<2xf32>) {
  ^bb0(%old: f32):
    %v = arith.constant dense<[0.0, -0.0]> : vector<2xf32> // BEFORE
    %v = arith.constant dense<[0.0, 0.0]> : vector<2xf32> // AFTER
    %x = vector.extract %v[1] : f32 from vector<2xf32>
    linalg.yield %x : f32
  }
  return
}

// -----

// nested_resource: The bytes of a resource count, also inside another attribute.
// STOPS: BEFORE does not do the same
// The sampler finds a counterexample.
func.func @f() {
 "foo.op"() {a = [dense_resource<w> : tensor<2xi32>]} : () -> ()
 return
}
{-# dialect_resources: { builtin: { w: "0x040000000100000002000000" } } #-} // BEFORE
{-# dialect_resources: { builtin: { w: "0x040000000100000003000000" } } #-} // AFTER

// -----

// noalias_callee_global: The callee was promised that its argument is not the global.
// STOPS: the promise llvm.noalias
memref.global "private" @g : memref<1xi32> = dense<5>
func.func private @h(%a: memref<1xi32> {llvm.noalias}) -> i32 {
  CONSTANTS
  %x = memref.load %a[%c0] : memref<1xi32>
  %g = memref.get_global @g : memref<1xi32>
  memref.store %one, %g[%c0] : memref<1xi32>
  return %x : i32
}
func.func @f() -> i32 {
  %g = memref.get_global @g : memref<1xi32>
  %t = memref.alloca() : memref<1xi32>
  memref.copy %g, %t : memref<1xi32> to memref<1xi32>
  %r = func.call @h(%t) : (memref<1xi32>) -> i32 // BEFORE
  %r = func.call @h(%g) : (memref<1xi32>) -> i32 // AFTER
  return %r : i32
}

// -----

// noalias_kept: Unknown code may have kept an argument that overlaps nothing.
// STOPS: BEFORE does not do the same
// The sampler finds a counterexample.
func.func private @keep(memref<4xi32>)
func.func private @use()
func.func @f(%a: memref<4xi32> {llvm.noalias}) {
  CONSTANTS
  func.call @keep(%a) : (memref<4xi32>) -> ()
  memref.store %one, %a[%c0] : memref<4xi32> // BEFORE
  func.call @use() : () -> ()
  memref.store %two, %a[%c0] : memref<4xi32>
  return
}

// -----

// noundef_callee: The callee was promised a defined value.
// STOPS: the promise llvm.noundef
func.func private @h(%x: i32 {llvm.noundef}) { return }
func.func @f(%x: i32) -> i32 {
  %p = ub.poison : i32
  func.call @h(%x) : (i32) -> () // BEFORE
  func.call @h(%p) : (i32) -> () // AFTER
  return %x : i32
}

// -----

// packed_i1: A vector of i1 is one byte in memory.
// STOPS: packed in memory
func.func @main() {
  CONSTANTS
  %t = arith.constant true
  %f = arith.constant false
  %a = memref.alloc() : memref<8xi1>
  %b = memref.alloc() : memref<8xi1>
  linalg.fill ins(%t : i1) outs(%a : memref<8xi1>)
  linalg.fill ins(%f : i1) outs(%b : memref<8xi1>)
  memref.copy %a, %b : memref<8xi1> to memref<8xi1> // BEFORE
  %v = vector.load %a[%c0] : memref<8xi1>, vector<8xi1> // AFTER
  vector.store %v, %b[%c0] : memref<8xi1>, vector<8xi1> // AFTER
  %x = memref.load %b[%c7] : memref<8xi1>
  vector.print %x : i1
  return
}

// -----

// parallel_effects: The prints may now come in any order.
// STOPS: BEFORE does not do the same
func.func @f() {
  CONSTANTS
  scf.parallel (%i) = (%c0) to (%c1) step (%c1) { // BEFORE
    scf.for %j = %c0 to %c4 step %c1 { // BEFORE
  scf.for %i = %c0 to %c1 step %c1 { // AFTER
    scf.parallel (%j) = (%c0) to (%c4) step (%c1) { // AFTER
      vector.print %j : index
    }
  }
  return
}

// -----

// parallel_reduction: The sum may now be taken in any order.
// STOPS: it reduces in any order
func.func @f(%a: memref<4xf32>, %z: f32) -> f32 {
  CONSTANTS
  %s = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %z) -> f32 {
    %x = memref.load %a[%i] : memref<4xf32>
    %u = arith.addf %t, %x : f32
    scf.yield %u : f32
  }
  %r = scf.parallel (%i) = (%c3) to (%c4) step (%c1) init (%s) -> f32 { // BEFORE
  %r = scf.parallel (%i) = (%c0) to (%c4) step (%c1) init (%z) -> f32 { // AFTER
    %so_that_it_is_unrolled = arith.constant 0 : i32 // AFTER
    %x = memref.load %a[%i] : memref<4xf32>
    scf.reduce(%x : f32) {
    ^bb0(%l: f32, %h: f32):
      %u = arith.addf %l, %h : f32
      scf.reduce.return %u : f32
    }
  }
  return %r : f32
}

// -----

// pointer_to_constant: Unknown code reads a constant through its address.
// STOPS: BEFORE does not do the same
memref.global "private" constant @k : memref<1xi32> = dense<1> // BEFORE
memref.global "private" constant @k : memref<1xi32> = dense<2> // AFTER
func.func @main() {
  %g = memref.get_global @k : memref<1xi32>
  %p = memref.extract_aligned_pointer_as_index %g : memref<1xi32> -> index
  %i = arith.index_cast %p : index to i64
  %q = llvm.inttoptr %i : i64 to !llvm.ptr
  %x = llvm.load %q : !llvm.ptr -> i32
  vector.print %x : i32
  return
}

// -----

// pointer_to_noalias: Unknown code reads an argument through its address.
// STOPS: BEFORE does not do the same
func.func @f(%a: memref<4xi32> {llvm.noalias}) -> i32 {
  CONSTANTS
  %p = memref.extract_aligned_pointer_as_index %a : memref<4xi32> -> index
  %i = arith.index_cast %p : index to i64
  %q = llvm.inttoptr %i : i64 to !llvm.ptr
  memref.store %one, %a[%c0] : memref<4xi32> // BEFORE
  %x = llvm.load %q : !llvm.ptr -> i32
  memref.store %two, %a[%c0] : memref<4xi32>
  return %x : i32
}

// -----

// scalable: A scalable vector may be longer.
// STOPS: scalable vectors
func.func @f(%a: memref<64xi32>, %b: memref<64xi32>) {
  CONSTANTS
  %v = vector.load %a[%c0] : memref<64xi32>, vector<[4]xi32> // BEFORE
  %v = vector.load %a[%c0] : memref<64xi32>, vector<4xi32> // AFTER
  vector.store %v, %b[%c0] : memref<64xi32>, vector<[4]xi32> // BEFORE
  vector.store %v, %b[%c0] : memref<64xi32>, vector<4xi32> // AFTER
  return
}

// -----

// not_overwritten: The op does not read its output, but writes only the diagonal.
// STOPS: argument 1 ends with other terms
// The sampler finds a counterexample.
func.func @f(%a: memref<2xi32>, %b: memref<2x2xi32> {llvm.noalias}) {
  CONSTANTS
  linalg.fill ins(%one : i32) outs(%b : memref<2x2xi32>) // BEFORE
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%a : memref<2xi32>) outs(%b : memref<2x2xi32>) {
  ^bb0(%x: i32, %y: i32):
    %z = arith.muli %x, %x : i32
    linalg.yield %z : i32
  }
  return
}

// -----

// other_type: Bytes that were written as another type are not poison.
// STOPS: written as another type
// The sampler finds a counterexample.
func.func @f(%n: i64) -> i32 {
  CONSTANTS
  %bytes = memref.alloca() {alignment = 16} : memref<16xi8>
  %s = memref.view %bytes[%c0][] : memref<16xi8> to memref<4xi32>
  %t = memref.view %bytes[%c0][] : memref<16xi8> to memref<2xi64>
  memref.store %n, %t[%c0] : memref<2xi64> // BEFORE
  %x = memref.load %s[%c0] : memref<4xi32>
  return %x : i32
}

// -----

// race_if_overlapping: In order, the read comes before the write. In parallel, it may not.
// STOPS: race if the arguments overlap
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>) -> i32 {
  CONSTANTS
  %t = memref.alloca() : memref<i32>
  scf.for %i = %c0 to %c2 step %c1 { // BEFORE
  scf.forall (%i) in (2) { // AFTER
    %is_first = arith.cmpi eq, %i, %c0 : index
    scf.if %is_first {
      %x = memref.load %a[%c0] : memref<4xi32>
      memref.store %x, %t[] : memref<i32>
    } else {
      memref.store %one, %b[%c0] : memref<4xi32>
    }
  }
  %r = memref.load %t[] : memref<i32>
  return %r : i32
}

// -----

// layout_matters: The cast in the loop is valid for one of the two buffers only.
// STOPS: BEFORE does not do the same
// The sampler finds a counterexample.
func.func @f(%n: index) {
  CONSTANTS
  %whole = memref.alloca() : memref<8xi32>
  linalg.fill ins(%one : i32) outs(%whole : memref<8xi32>)
  %v = memref.subview %whole[0] [4] [%c1] : memref<8xi32> to memref<4xi32, strided<[?]>> // BEFORE
  %v = memref.subview %whole[0] [4] [%c2] : memref<8xi32> to memref<4xi32, strided<[?]>> // AFTER
  scf.for %i = %c0 to %n step %c1 {
    %dense = memref.cast %v : memref<4xi32, strided<[?]>> to memref<4xi32>
    %x = memref.load %dense[%c1] : memref<4xi32>
    vector.print %x : i32
  }
  return
}

// -----

// passes_the_stack: Unknown code may free what it gets.
// STOPS: at func.call
func.func private @use(memref<4xi32>)
func.func @f() {
  CONSTANTS
  %t = memref.alloc() : memref<4xi32> // BEFORE
  %t = memref.alloca() : memref<4xi32> // AFTER
  func.call @use(%t) : (memref<4xi32>) -> ()
  return
}

// -----

// new_switch: The key may be poison.
// STOPS: a value that may be poison
// The sampler finds a counterexample.
func.func @f(%x: index) {
  CONSTANTS
  %y = arith.shli %c1, %x : index
  scf.index_switch %y case 1 { scf.yield } default {} // AFTER
  return
}

// -----

// less_aligned: The caller may rely on the alignment of a result.
// STOPS: result 0 is less aligned
func.func @f() -> memref<4xi32> {
  CONSTANTS
  %t = memref.alloc() {alignment = 64} : memref<4xi32> // BEFORE
  %t = memref.alloc() : memref<4xi32> // AFTER
  linalg.fill ins(%one : i32) outs(%t : memref<4xi32>)
  return %t : memref<4xi32>
}

// -----

// leak_beside_a_step: The leaks of the loop do not excuse a new one.
// STOPS: it leaks more than BEFORE
// The sampler finds a counterexample.
func.func @f(%n: index) {
  CONSTANTS
  %t = memref.alloc() : memref<4xi32> // AFTER
  scf.for %i = %c0 to %n step %c1 {
    %u = memref.alloc() : memref<4xi32>
  }
  return
}

// -----

// reads_an_output: An argument that is only written may be uninitialised.
// STOPS: it reads argument 0
func.func @f(%a: memref<4xi32>) {
  CONSTANTS
  %x = memref.load %a[%c1] : memref<4xi32> // AFTER
  memref.store %one, %a[%c1] : memref<4xi32>
  return
}

// -----

// frees_a_subview: It has the pointer of its source, but it is not what was allocated.
// STOPS: freeing a subview
func.func @f() {
  %t = memref.alloc() : memref<4xi32>
  %all = memref.subview %t[0] [4] [1] : memref<4xi32> to memref<4xi32, strided<[1]>>
  memref.dealloc %t : memref<4xi32> // BEFORE
  memref.dealloc %all : memref<4xi32, strided<[1]>> // AFTER
  return
}

// -----

// handed_over: After an atomic op, another thread may own the buffer.
// STOPS: result 0 ends with other terms
func.func @f(%a: memref<4xi32>) -> i32 {
  CONSTANTS
  %flag = memref.alloca() : memref<i32>
  memref.store %two, %flag[] : memref<i32>
  %x = memref.load %a[%c0] : memref<4xi32> // BEFORE
  %old = memref.atomic_rmw assign %one, %flag[] : (i32, memref<i32>) -> i32
  %x = memref.load %a[%c0] : memref<4xi32> // AFTER
  return %x : i32
}

// -----

// read_later: The region may read the buffer at any time until it is awaited.
// STOPS: a region that uses buffers at any time
func.func @f() {
  CONSTANTS
  %t = memref.alloca() : memref<i32>
  memref.store %one, %t[] : memref<i32>
  %token = "async.execute"() <{operandSegmentSizes = array<i32: 0, 0>}> ({
    %x = memref.load %t[] : memref<i32>
    vector.print %x : i32
    "async.yield"() : () -> ()
  }) : () -> !async.token
  memref.store %two, %t[] : memref<i32> // AFTER
  "async.await"(%token) : (!async.token) -> ()
  memref.store %two, %t[] : memref<i32> // BEFORE
  return
}

// -----

// async_scratch: Storing back what was loaded may undo what the region has written.
// STOPS: a region that uses buffers
func.func @f(%x: i32, %y: i32) -> i32 {
  %t = memref.alloca() : memref<i32>
  memref.store %x, %t[] : memref<i32>
  %k = "async.execute"() <{operandSegmentSizes = array<i32: 0, 0>}> ({
    memref.store %y, %t[] : memref<i32>
    "async.yield"() : () -> ()
  }) : () -> !async.token
 // BEFORE
  %v = memref.load %t[] : memref<i32> // AFTER
  memref.store %v, %t[] : memref<i32> // AFTER
  "async.await"(%k) : (!async.token) -> ()
  %r = memref.load %t[] : memref<i32>
  return %r : i32
}

// -----

// ban_skips_reached: A loop finds the source of the clone by its name, and writes it.
// STOPS: a buffer of a bufferization.clone
memref.global "private" @g : memref<i32> = dense<0>
func.func @f(%n: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %g = memref.get_global @g : memref<i32>
  %c = bufferization.clone %g : memref<i32> to memref<i32> // AFTER
  %c = memref.alloc() : memref<i32> // BEFORE
  memref.copy %g, %c : memref<i32> to memref<i32> // BEFORE
  scf.for %i = %c0 to %n step %c1 {
    %h = memref.get_global @g : memref<i32>
    memref.store %x, %h[] : memref<i32>
  }
  %v = memref.load %c[] : memref<i32>
  memref.dealloc %c : memref<i32>
  return %v : i32
}

// -----

// cached_read_bad_view: The bad view has the elements of a good one that was read before.
// STOPS: is out of bounds
// The sampler finds a counterexample.
func.func @f(%a: memref<2x4xi32>) -> (vector<4xi32>, vector<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %x = vector.load %a[%c1, %c0] : memref<2x4xi32>, vector<4xi32>
  %y = vector.load %a[%c1, %c0] : memref<2x4xi32>, vector<4xi32> // BEFORE
  %y = vector.load %a[%c0, %c4] : memref<2x4xi32>, vector<4xi32> // AFTER
  return %x, %y : vector<4xi32>, vector<4xi32>
}

// -----

// cached_read_dead_alloca: The buffer was read while it was alive, too.
// STOPS: after it was freed
// The sampler finds a counterexample.
func.func private @g(%a: memref<4xi32>, %o: memref<4xi32>) -> memref<4xi32> {
  %t = memref.alloc() : memref<4xi32> // BEFORE
  %t = memref.alloca() : memref<4xi32> // AFTER
  memref.copy %a, %t : memref<4xi32> to memref<4xi32>
  memref.copy %t, %o : memref<4xi32> to memref<4xi32>
  return %t : memref<4xi32>
}
func.func @f(%a: memref<4xi32>, %o: memref<4xi32>) {
  %t = call @g(%a, %o) : (memref<4xi32>, memref<4xi32>) -> memref<4xi32>
  memref.copy %t, %o : memref<4xi32> to memref<4xi32>
  memref.dealloc %t : memref<4xi32> // BEFORE
   // AFTER
  return
}

// -----

// clone_false_risk: A write beside the cloned part in BEFORE excuses none inside it.
// STOPS: a buffer of a bufferization.clone
func.func @f(%x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = memref.alloc() : memref<2xi32>
  memref.store %x, %t[%c0] : memref<2xi32>
  %s = memref.subview %t[0][1][1] : memref<2xi32> to memref<1xi32, strided<[1]>>
  %u = memref.cast %s : memref<1xi32, strided<[1]>> to memref<1xi32>
  %c = bufferization.clone %u : memref<1xi32> to memref<1xi32>
  memref.store %y, %t[%c1] : memref<2xi32> // BEFORE
  memref.store %y, %t[%c0] : memref<2xi32> // AFTER
  %v = memref.load %c[%c0] : memref<1xi32>
  memref.dealloc %c : memref<1xi32>
  memref.dealloc %t : memref<2xi32>
  return %v : i32
}

// -----

// dispatch_unknown_effect: The effect in the dispatch is an unknown op.
// STOPS: AFTER does not have this effect
// The sampler finds a counterexample.
flow.executable private @e {
  flow.executable.export public @k
  builtin.module {
    func.func @k() {
      "foo.print"() : () -> ()
      return
    }
  }
}
func.func @f(%x: i32) -> i32 {
  flow.dispatch @e::@k() : () -> () // BEFORE
   // AFTER
  return %x : i32
}

// -----

// ext_alignment: An external function was promised an alignment.
// STOPS: no rule for func.func
func.func private @ext(memref<16xf32> {llvm.align = 64 : i64})
func.func @f() {
  %t = memref.alloca() {alignment = 64} : memref<16xf32> // BEFORE
  %t = memref.alloca()  : memref<16xf32> // AFTER
  call @ext(%t) : (memref<16xf32>) -> ()
  return
}

// -----

// loop_callee_alignment: So was a function that a loop calls.
// STOPS: depends on data
func.func private @g(%a: memref<16xf32> {llvm.align = 64 : i64}) { return }
func.func @f(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = memref.alloca() {alignment = 64} : memref<16xf32> // BEFORE
  %t = memref.alloca()  : memref<16xf32> // AFTER
  scf.for %i = %c0 to %n step %c1 { func.call @g(%t) : (memref<16xf32>) -> () }
  return
}

// -----

// noalias_readers: Arguments that are marked llvm.noalias may overlap only while none is written.
// STOPS: the promise llvm.noalias
func.func private @g(%a: memref<i32> {llvm.noalias}, %b: memref<i32> {llvm.noalias}, %x: i32) -> i32 {
  memref.store %x, %a[] : memref<i32> // AFTER
  %v = memref.load %b[] : memref<i32>
  return %v : i32
}
func.func @f(%a: memref<i32>, %x: i32) -> i32 {
   // AFTER
    memref.store %x, %a[] : memref<i32> // BEFORE
 // BEFORE
  %r = call @g(%a, %a, %x) : (memref<i32>, memref<i32>, i32) -> i32
  return %r : i32
}

// -----

// read_after_maybe_write: The loop may not run, and BEFORE then leaves the argument alone.
// STOPS: argument 0, and BEFORE may not
// The sampler finds a counterexample.
func.func @f(%a: memref<4xi32>, %n: index, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    memref.store %x, %a[%c0] : memref<4xi32>
  }
   // BEFORE
  %v = memref.load %a[%c0] : memref<4xi32> // AFTER
  return
}

// -----

// res_noundef: AFTER makes a new promise about its result.
// STOPS: the promise llvm.noundef on result 0
func.func @f() -> (i32 ) { // BEFORE
func.func @f() -> (i32 {llvm.noundef}) { // AFTER
  %p = ub.poison : i32
  return %p : i32
}

// -----

// slot_keep: A loop hands a buffer to unknown code through a buffer of buffers.
// STOPS: depends on data
// The sampler finds a counterexample.
func.func private @keep(memref<i32>)
func.func private @poke()
func.func @f(%n: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = memref.alloca() : memref<i32>
  memref.store %x, %t[] : memref<i32>
  scf.for %i = %c0 to %n step %c1 {
    %slot = memref.alloca() : memref<memref<i32>>
    memref.store %t, %slot[] : memref<memref<i32>>
    %u = memref.load %slot[] : memref<memref<i32>>
    func.call @keep(%u) : (memref<i32>) -> ()
  }
  %v = memref.load %t[] : memref<i32> // AFTER
  call @poke() : () -> ()
  %v = memref.load %t[] : memref<i32> // BEFORE
  return %v : i32
}

// -----

// wildcard_elided_write: Where BEFORE has poison, one term stands for two values of AFTER.
// STOPS: result 0 ends with other terms
// The sampler finds a counterexample.
func.func @f(%a: memref<i32>, %b: memref<i32>, %x: i32, %y: i32, %z: i32) -> i32 {
  %p = ub.poison : i32 // BEFORE
  memref.store %p, %a[] : memref<i32> // BEFORE
  memref.store %y, %a[] : memref<i32> // AFTER
  %v = memref.load %b[] : memref<i32>
  memref.store %x, %a[] : memref<i32> // AFTER
  memref.store %v, %b[] : memref<i32>
  %r = memref.load %a[] : memref<i32> // AFTER
  memref.store %z, %a[] : memref<i32>
  return %x : i32 // BEFORE
  return %r : i32 // AFTER
}

// -----

// written_again: The second store of the same value undoes the store to the other argument.
// STOPS: ends with other terms
// The sampler finds a counterexample.
func.func @f(%a: memref<i32>, %b: memref<i32>) {
  CONSTANTS
  memref.store %one, %a[] : memref<i32>
  memref.store %two, %b[] : memref<i32>
  memref.store %one, %a[] : memref<i32> // BEFORE
  return
}

// -----

// leak_for_a_leak: A leak in a branch that never runs does not pay for a lost deallocation.
// STOPS: it leaks more than BEFORE
func.func @f() {
  %false = arith.constant false
  scf.if %false { %u = memref.alloc() : memref<4xi32> } // BEFORE
  %t = memref.alloc() : memref<4xi32>
  memref.dealloc %t : memref<4xi32> // BEFORE
  return
}
