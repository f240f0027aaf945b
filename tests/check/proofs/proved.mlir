// in_place: Each iteration reads only the element that it writes.
// REPORT: proved for all inputs
func.func @f(%a: memref<4xi32>) {
  CONSTANTS
  %t = memref.alloca() : memref<4xi32>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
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

// noalias: The output overlaps nothing.
func.func @f(%a: memref<4xi32>, %b: memref<4xi32> {llvm.noalias}) {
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

// assumed: The output is only copied to.
// REPORT: argument 1 is assumed to overlap nothing
// With assume-noalias.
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

// filled_in_steps: Only the last write to each element of an argument counts.
// REPORT: proved for all inputs and overlaps
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>) -> i32 {
  CONSTANTS
  memref.store %two, %b[%c0] : memref<4xi32> // AFTER
  memref.store %one, %a[%c0] : memref<4xi32>
  memref.store %one, %b[%c0] : memref<4xi32>
  %x = memref.load %a[%c1] : memref<4xi32>
  return %x : i32
}

// -----

// copied_back: Writing what is there already changes nothing.
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>) -> i32 {
  CONSTANTS
  %t = memref.alloca() : memref<4xi32>
  memref.copy %a, %t : memref<4xi32> to memref<4xi32> // BEFORE
  memref.copy %t, %a : memref<4xi32> to memref<4xi32> // BEFORE
  %x = memref.load %b[%c1] : memref<4xi32>
  return %x : i32
}

// -----

// uninitialised: Where BEFORE reads poison, AFTER may read what was there before.
func.func @f(%a: memref<4xi32>) {
  CONSTANTS
  %t = memref.alloca() : memref<4xi32>
  %u = memref.alloca() : memref<4xi32>
  linalg.fill ins(%two : i32) outs(%t : memref<4xi32>) // AFTER
  memref.store %one, %t[%c0] : memref<4xi32>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%t : memref<4xi32>) outs(%u : memref<4xi32>) {
  ^bb0(%x: i32, %y: i32):
    %z = arith.muli %x, %x : i32
    linalg.yield %z : i32
  }
  memref.copy %u, %a : memref<4xi32> to memref<4xi32>
  return
}

// -----

// transposed_twice: Ops that only move elements are seen through.
func.func @f(%a: memref<2x2xi32>) {
  CONSTANTS
  %t = memref.alloca() : memref<2x2xi32>
  linalg.transpose ins(%a : memref<2x2xi32>) outs(%t : memref<2x2xi32>) permutation = [1, 0] // BEFORE
  linalg.transpose ins(%t : memref<2x2xi32>) outs(%a : memref<2x2xi32>) permutation = [1, 0] // BEFORE
  return
}

// -----

// arena: Buffers of two types lie side by side.
func.func @f(%a: memref<4xi32>, %n: i64) -> (i32, i64) {
  CONSTANTS
  %s = memref.alloca() : memref<4xi32> // BEFORE
  %t = memref.alloca() : memref<2xi64> // BEFORE
  %arena = memref.alloca() {alignment = 16} : memref<32xi8> // AFTER
  %at = arith.constant 16 : index // AFTER
  %s = memref.view %arena[%c0][] : memref<32xi8> to memref<4xi32> // AFTER
  %t = memref.view %arena[%at][] : memref<32xi8> to memref<2xi64> // AFTER
  memref.copy %a, %s : memref<4xi32> to memref<4xi32>
  memref.store %n, %t[%c0] : memref<2xi64>
  %x = memref.load %s[%c3] : memref<4xi32>
  %y = memref.load %t[%c0] : memref<2xi64>
  return %x, %y : i32, i64
}

// -----

// loop_in_place: The loop has changed, so it is unrolled.
func.func @f(%a: memref<200xi32>) {
  CONSTANTS
  %t = memref.alloca() : memref<200xi32>
  scf.for %i = %c0 to %c200 step %c1 {
    %j = affine.apply affine_map<(i) -> (i)>(%i)
    %x = memref.load %a[%j] : memref<200xi32>
    %y = arith.muli %x, %x : i32
    memref.store %y, %t[%i] : memref<200xi32> // BEFORE
    memref.store %y, %a[%i] : memref<200xi32> // AFTER
  }
  memref.copy %t, %a : memref<200xi32> to memref<200xi32> // BEFORE
  return
}

// -----

// loop_overwrites: As one step, the loop would seem to read its output. The second attempt unrolls it.
func.func @f(%a: memref<200xi32>) {
  CONSTANTS
  linalg.fill ins(%two : i32) outs(%a : memref<200xi32>) // BEFORE
  scf.for %i = %c0 to %c200 step %c1 {
    memref.store %one, %a[%i] : memref<200xi32>
  }
  return
}

// -----

// unknown_bound: A loop that both programs have needs no bound.
// REPORT: proved for all inputs
func.func @f(%a: memref<4xi32>, %n: index) -> i32 {
  CONSTANTS
  %t = memref.alloca() : memref<4xi32>
  memref.copy %a, %t : memref<4xi32> to memref<4xi32>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %one) -> i32 {
    %x = memref.load %t[%i] : memref<4xi32> // BEFORE
    %x = memref.load %a[%i] : memref<4xi32> // AFTER
    %next = arith.addi %sum, %x : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// -----

// shared_in_order: The iterations of an ordinary loop may share a buffer.
func.func @f(%a: memref<4xi32>) {
  CONSTANTS
  %t = memref.alloca() : memref<i32> // AFTER
  scf.for %i = %c0 to %c4 step %c1 {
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

// branch_on_data: Both ways are taken, and a condition decides those that follow from it.
func.func @f(%a: memref<4xi32>, %x: i32) {
  CONSTANTS
  %less = arith.cmpi slt, %x, %one : i32
  %true = arith.constant true
  %more = arith.xori %less, %true : i1
  scf.if %less { memref.store %one, %a[%c0] : memref<4xi32> }
  scf.if %more { memref.store %two, %a[%c0] : memref<4xi32> } // BEFORE
  scf.if %less {} else { memref.store %two, %a[%c0] : memref<4xi32> } // AFTER
  return
}

// -----

// unknown_offset: Each offset that is in bounds is tried.
// REPORT: proved for all inputs
func.func @f(%a: memref<4xi32>, %i: index) {
  CONSTANTS
  %t = memref.alloca() : memref<2xi32>
  %w = memref.subview %a[%i] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: ?>>
  linalg.fill ins(%one : i32) outs(%t : memref<2xi32>) // BEFORE
  memref.copy %t, %w : memref<2xi32> to memref<2xi32, strided<[1], offset: ?>> // BEFORE
  linalg.fill ins(%one : i32) outs(%w : memref<2xi32, strided<[1], offset: ?>>) // AFTER
  return
}

// -----

// switch: So is each case.
func.func @f(%a: memref<4xi32>, %i: index) {
  CONSTANTS
  scf.index_switch %i
  case 7 {
    memref.store %two, %a[%c0] : memref<4xi32> // BEFORE
    memref.store %one, %a[%c0] : memref<4xi32>
    scf.yield
  }
  default {}
  return
}

// -----

// dynamic: The report gives the sizes.
// REPORT: at these sizes and layouts only
// REPORT: argument 0 of sizes [35]
func.func @f(%a: memref<?xi32>) {
  CONSTANTS
  %n = memref.dim %a, %c0 : memref<?xi32>
  %t = memref.alloca(%n) : memref<?xi32>
  memref.copy %a, %t : memref<?xi32> to memref<?xi32> // BEFORE
  memref.copy %t, %a : memref<?xi32> to memref<?xi32> // BEFORE
  return
}

// -----

// size_argument: And the values of an argument from which a size is computed.
// REPORT: argument 0 = 5
func.func @f(%n: index) -> memref<?xi32> {
  CONSTANTS
  %size = arith.addi %n, %c1 : index
  %t = memref.alloc(%size) : memref<?xi32>
  linalg.fill ins(%two : i32) outs(%t : memref<?xi32>) // BEFORE
  linalg.fill ins(%one : i32) outs(%t : memref<?xi32>)
  return %t : memref<?xi32>
}

// -----

// masked: A masked transfer moves the lanes that are enabled.
func.func @f(%a: memref<4xi32>, %b: memref<4xi32> {llvm.noalias}) {
  CONSTANTS
  memref.copy %a, %b : memref<4xi32> to memref<4xi32> // BEFORE
  %mask = vector.constant_mask [4] : vector<8xi1> // AFTER
  %v = vector.transfer_read %a[%c0], %one, %mask : memref<4xi32>, vector<8xi32> // AFTER
  vector.transfer_write %v, %b[%c0], %mask : vector<8xi32>, memref<4xi32> // AFTER
  return
}

// -----

// external_call: Unknown code gets the same contents.
// REPORT: only compared by use: @use
func.func private @use(memref<4xi32>)
func.func @f(%a: memref<4xi32>) {
  CONSTANTS
  %s = memref.alloc() : memref<4xi32>
  %t = memref.alloc() : memref<4xi32>
  memref.copy %a, %s : memref<4xi32> to memref<4xi32>
  memref.copy %s, %t : memref<4xi32> to memref<4xi32> // BEFORE
  func.call @use(%t) : (memref<4xi32>) -> () // BEFORE
  func.call @use(%s) : (memref<4xi32>) -> () // AFTER
  return
}

// -----

// late_division: An op that may fault may move below an effect.
func.func @f(%x: i32) -> i32 {
  CONSTANTS
  %y = arith.divsi %one, %x : i32 // BEFORE
  vector.print %x : i32
  %y = arith.divsi %one, %x : i32 // AFTER
  return %y : i32
}

// -----

// partial_tiles: Index arithmetic in a loop is no unknown code, which might keep the loop's buffers.
func.func @f(%n: index) -> i32 {
  CONSTANTS
  %t = memref.alloca() : memref<4xi32> // BEFORE
  %arena = memref.alloca() {alignment = 16} : memref<32xi8> // AFTER
  %t = memref.view %arena[%c4][] : memref<32xi8> to memref<4xi32> // AFTER
  scf.for %i = %c0 to %n step %c2 {
    %at = affine.min affine_map<(i) -> (i, 3)>(%i)
    memref.store %one, %t[%at] : memref<4xi32>
  }
  %x = memref.load %t[%c0] : memref<4xi32>
  return %x : i32
}

// -----

// hoisted: Before deallocation has run, an allocation may leave its branch.
func.func @f(%c: i1) {
  %t = memref.alloc() : memref<4xi32> // AFTER
  scf.if %c { %t = memref.alloc() : memref<4xi32> } // BEFORE
  return
}
