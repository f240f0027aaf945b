// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'copy-cleanup{assume-noalias=true}' > %t
// RUN: kernelgen-opt %s -split-input-file -allow-unregistered-dialect -copy-cleanup=assume-noalias=true --remarks -verify-diagnostics
// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -f kernelgen -t kernelgen | cmp - %t

// The overwrite reads elements that it has already written.
// obstacle: ins(%t : memref<4xi32>) => ins(%s : memref<4xi32>)
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{its source is written again}}
  memref.copy %t, %o : memref<4xi32> to memref<4xi32>
  linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%t : memref<4xi32>) outs(%t : memref<4xi32>) {
  ^bb0(%in: i32, %old: i32):
    linalg.yield %in : i32
  }
  %x0 = memref.load %t[%i] : memref<4xi32>
  vector.print %x0 : i32
  return
}

// -----

// Its payload does.
// obstacle: %y = memref.load %t => %y = memref.load %s
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{its source is written again}}
  memref.copy %t, %o : memref<4xi32> to memref<4xi32>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%s : memref<4xi32>) outs(%t : memref<4xi32>) {
  ^bb0(%in: i32, %old: i32):
    %y = memref.load %t[%i] : memref<4xi32>
    linalg.yield %y : i32
  }
  %x0 = memref.load %t[%i] : memref<4xi32>
  vector.print %x0 : i32
  return
}

// -----

// It may not happen.
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{its source is written again}}
  memref.copy %t, %o : memref<4xi32> to memref<4xi32>
  scf.if %p {  // obstacle
    linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  }  // obstacle
  %x0 = memref.load %t[%i] : memref<4xi32>
  vector.print %x0 : i32
  return
}

// -----

// It is of a part.
// obstacle: outs(%h : memref<2xi32, strided<[1]>>) => outs(%t : memref<4xi32>)
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{its source is written again}}
  memref.copy %t, %o : memref<4xi32> to memref<4xi32>
  %h = memref.subview %t[0] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1]>>
  linalg.fill ins(%k : i32) outs(%h : memref<2xi32, strided<[1]>>)
  %x0 = memref.load %t[%i] : memref<4xi32>
  vector.print %x0 : i32
  return
}

// -----

// Its loop may have no steps.
// obstacle: (i, u) -> (u) => (i) -> (i)
// obstacle: (i, u) => (i)
// obstacle: "parallel", "parallel" => "parallel"
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %e: memref<?xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{its source is written again}}
  memref.copy %t, %o : memref<4xi32> to memref<4xi32>
  linalg.generic {indexing_maps = [affine_map<(i, u) -> (u)>, affine_map<(i, u) -> (i)>], iterator_types = ["parallel", "parallel"]} ins(%e : memref<?xi32>) outs(%t : memref<4xi32>) {
  ^bb0(%in: i32, %old: i32):
    linalg.yield %in : i32
  }
  %x0 = memref.load %t[%i] : memref<4xi32>
  vector.print %x0 : i32
  return
}

// -----

// It is masked.
// obstacle: %t[%zero], %m => %t[%zero]
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %m: vector<4xi1>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{its source is written again}}
  memref.copy %t, %o : memref<4xi32> to memref<4xi32>
  %zero = arith.constant 0 : index
  %v = vector.broadcast %k : i32 to vector<4xi32>
  vector.transfer_write %v, %t[%zero], %m : vector<4xi32>, memref<4xi32>
  %x0 = memref.load %t[%i] : memref<4xi32>
  vector.print %x0 : i32
  return
}

// -----

// It starts further on.
// obstacle: %v, %t[%i] => %v, %t[%zero]
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{its source is written again}}
  memref.copy %t, %o : memref<4xi32> to memref<4xi32>
  %zero = arith.constant 0 : index
  %v = vector.broadcast %k : i32 to vector<4xi32>
  vector.transfer_write %v, %t[%i] : vector<4xi32>, memref<4xi32>
  %x0 = memref.load %t[%i] : memref<4xi32>
  vector.print %x0 : i32
  return
}

// -----

// It is shorter.
// obstacle: vector<2x => vector<4x
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{its source is written again}}
  memref.copy %t, %o : memref<4xi32> to memref<4xi32>
  %zero = arith.constant 0 : index
  %v = vector.broadcast %k : i32 to vector<2xi32>
  vector.transfer_write %v, %t[%zero] : vector<2xi32>, memref<4xi32>
  %x0 = memref.load %t[%i] : memref<4xi32>
  vector.print %x0 : i32
  return
}

// -----

// Unknown code sees the first value.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its target escapes through 'my.keep'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %w = memref.cast %t : memref<4xi32> to memref<4xi32, strided<[?], offset: ?>>
  "my.keep"(%w) : (memref<4xi32, strided<[?], offset: ?>>) -> ()
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  return
}

// -----

// Unknown code has the buffer by the time of the overwrite.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its target escapes through 'memref.store'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %m = memref.alloc() : memref<memref<4xi32>>
  memref.store %t, %m[] : memref<memref<4xi32>>
  %u = memref.load %m[] : memref<memref<4xi32>>
  %x0 = memref.load %u[%i] : memref<4xi32>
  vector.print %x0 : i32
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  return
}

// -----

// The next iteration reads it.
// obstacle: load %t => load %s
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  affine.for %j = 0 to 2 {
    %x0 = memref.load %t[%i] : memref<4xi32>
    vector.print %x0 : i32
    // expected-remark @+1 {{its target is already used}}
    memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  }
  return
}

// -----

// The next iteration reads it outside the branch.
// obstacle: load %t => load %s
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  affine.for %j = 0 to 2 {
    scf.if %p {
      // expected-remark @+1 {{its target is already used}}
      memref.copy %s, %t : memref<4xi32> to memref<4xi32>
    }
    %x0 = memref.load %t[%i] : memref<4xi32>
    vector.print %x0 : i32
  }
  return
}

// -----

// The next iteration may skip the overwrite.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  affine.for %j = 0 to 2 {
    scf.if %p {  // obstacle
      linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
    }  // obstacle
    %x0 = memref.load %t[%i] : memref<4xi32>
    vector.print %x0 : i32
    // expected-remark @+1 {{its target is already used}}
    memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  }
  return
}

// -----

// The next iteration updates it.
// obstacle: ins(%t, %t => ins(%s, %s
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  affine.for %j = 0 to 2 {
    linalg.add ins(%t, %t : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
    %x0 = memref.load %t[%i] : memref<4xi32>
    vector.print %x0 : i32
    // expected-remark @+1 {{its target is already used}}
    memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  }
  return
}

// -----

// It is read after the branch.
// obstacle: ins(%t, %t => ins(%s, %s
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  scf.if %p {
    // expected-remark @+1 {{its target is already used}}
    memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  }
  linalg.add ins(%t, %t : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  %x0 = memref.load %t[%i] : memref<4xi32>
  vector.print %x0 : i32
  return
}

// -----

// The later overwrite may not happen.
func.func @f(%s: memref<4xi32>, %q: i1, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  scf.if %p {
    // expected-remark @+1 {{its target is already used}}
    memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  }
  scf.if %q {  // obstacle
    linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  }  // obstacle
  %x0 = memref.load %t[%i] : memref<4xi32>
  vector.print %x0 : i32
  return
}

// -----

// It escapes before the later overwrite.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  scf.if %p {
    // expected-remark @+1 {{its target is already used}}
    memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  }
  %u = bufferization.to_tensor %t : memref<4xi32> to tensor<4xi32>  // obstacle
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  return
}

// -----

// A part of it comes from before the branch.
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  scf.if %p {
    memref.store %k, %t[%i] : memref<4xi32>
    // expected-remark @+1 {{outside the copy's block}}
    memref.copy %t, %o : memref<4xi32> to memref<4xi32>
  }
  return
}

// -----

// It is read through a choice of buffers.
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  %x0 = memref.load %t[%i] : memref<4xi32>
  vector.print %x0 : i32
  %e = arith.select %p, %t, %o : memref<4xi32>
  // expected-remark-re @+1 {{its target is passed on by 'arith.select' at {{.*}};}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %x1 = memref.load %e[%i] : memref<4xi32>
  vector.print %x1 : i32
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  return
}

// -----

// The call's result must see the later value.
func.func private @first(%m: memref<4xi32>, %i: index) -> memref<4xi32> {
  %x0 = memref.load %m[%i] : memref<4xi32>
  vector.print %x0 : i32
  return %m : memref<4xi32>
}
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark-re @+1 {{'func.call' at {{.*}} cannot be given another buffer for its target}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %e = func.call @first(%t, %i) : (memref<4xi32>, index) -> memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  %x1 = memref.load %e[%i] : memref<4xi32>
  vector.print %x1 : i32
  return
}

// -----

// A callee compares its address.
func.func private @same(%m: memref<4xi32>, %n: memref<4xi32>, %i: index) {
  %x0 = memref.load %m[%i] : memref<4xi32>
  vector.print %x0 : i32
  %a = memref.extract_aligned_pointer_as_index %m : memref<4xi32> -> index
  %b = memref.extract_aligned_pointer_as_index %n : memref<4xi32> -> index
  %same = arith.cmpi eq, %a, %b : index
  vector.print %same : i1
  return
}
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{address of the temporary is compared}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  func.call @same(%t, %s, %i) : (memref<4xi32>, memref<4xi32>, index) -> ()
  return
}

// -----

// Its address leaves through a table.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its target escapes through 'memref.extract_aligned_pointer_as_index'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %a = memref.extract_aligned_pointer_as_index %t : memref<4xi32> -> index
  %m = memref.alloc() : memref<index>
  memref.store %a, %m[] : memref<index>
  %b = memref.load %m[] : memref<index>
  "my.use"(%b) : (index) -> ()
  return
}

// -----

// The table is not ours.
func.func @f(%s: memref<4xi32>, %m: memref<index>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its target escapes through 'memref.extract_aligned_pointer_as_index'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %a = memref.extract_aligned_pointer_as_index %t : memref<4xi32> -> index
  memref.store %a, %m[] : memref<index>
  return
}

// -----

// The table goes to unknown code.
func.func private @use(memref<index>)
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its target escapes through 'memref.extract_aligned_pointer_as_index'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %a = memref.extract_aligned_pointer_as_index %t : memref<4xi32> -> index
  %m = memref.alloc() : memref<index>
  memref.store %a, %m[] : memref<index>
  func.call @use(%m) : (memref<index>) -> ()
  return
}

// -----

// The update is not in step.
// obstacle: 3 - i => i
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%s : memref<4xi32>) outs(%t : memref<4xi32>) {
  ^bb0(%in: i32, %old: i32):
    linalg.yield %in : i32
  }
  // expected-remark @+1 {{its target is read at}}
  memref.copy %t, %s : memref<4xi32> to memref<4xi32>
  return
}

// -----

// It is of another view of the target.
// obstacle: %b[1] => %b[0]
// obstacle: offset: 1 => offset: 0
func.func @f(%b: memref<8xi32>, %i: index, %k: i32, %p: i1) {
  %lo = memref.subview %b[0] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1]>>
  %hi = memref.subview %b[1] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: 1>>
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%lo, %lo : memref<4xi32, strided<[1]>>, memref<4xi32, strided<[1]>>) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{its target is read at}}
  memref.copy %t, %hi : memref<4xi32> to memref<4xi32, strided<[1], offset: 1>>
  return
}

// -----

// The old target is read after the update.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  %x0 = memref.load %s[%i] : memref<4xi32>
  vector.print %x0 : i32
  // expected-remark @+1 {{its target is read at}}
  memref.copy %t, %s : memref<4xi32> to memref<4xi32>
  return
}

// -----

// The update of the source is not in step.
// obstacle: 3 - i => i
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{before the last read}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%t : memref<4xi32>) outs(%s : memref<4xi32>) {
  ^bb0(%in: i32, %old: i32):
    linalg.yield %in : i32
  }
  return
}

// -----

// It is not the last read.
// obstacle: load %t => load %s
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{before the last read}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  linalg.add ins(%t, %t : memref<4xi32>, memref<4xi32>) outs(%s : memref<4xi32>)
  %x0 = memref.load %t[%i] : memref<4xi32>
  vector.print %x0 : i32
  return
}

// -----

// It is repeated.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{before the last read}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  affine.for %j = 0 to 2 {  // obstacle
    linalg.add ins(%t, %t : memref<4xi32>, memref<4xi32>) outs(%s : memref<4xi32>)
  }  // obstacle
  return
}

// -----

// It may be of another view of the source.
// obstacle: outs(%o => outs(%s
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{before the last read}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  linalg.add ins(%t, %t : memref<4xi32>, memref<4xi32>) outs(%o : memref<4xi32>)
  return
}

// -----

// The padding would be allocated while the other buffer still is.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  %u = memref.alloc() : memref<4xi32>
  linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%u : memref<4xi32>)
  linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%u : memref<4xi32>) outs(%t : memref<4xi32>) {
  ^bb0(%in: i32, %old: i32):
    linalg.yield %in : i32
  }
  memref.dealloc %u : memref<4xi32>
  %b = memref.alloc() : memref<64xi32>
  %w = memref.subview %b[0] [4] [1] : memref<64xi32> to memref<4xi32, strided<[1]>>
  // expected-remark @+1 {{raise the peak}}
  memref.copy %t, %w : memref<4xi32> to memref<4xi32, strided<[1]>>
  "my.keep"(%b) : (memref<64xi32>) -> ()
  return
}

// -----

// The same, with a buffer of a callee.
func.func private @work() {
  %u = memref.alloc() : memref<4xi32>
  memref.dealloc %u : memref<4xi32>
  return
}
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> memref<4xi32> {
  %t = memref.alloca() : memref<4xi32>
  linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  func.call @work() : () -> ()
  %b = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{raise the peak}}
  memref.copy %t, %b : memref<4xi32> to memref<4xi32>
  return %b : memref<4xi32>
}

// -----

// The caller breaks the promise in plain sight.
func.func private @g(%s: memref<4xi32> {llvm.noalias}, %o: memref<4xi32> {llvm.noalias}) {
  %t = memref.alloc() : memref<4xi32>
  linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%s : memref<4xi32>) outs(%t : memref<4xi32>) {
  ^bb0(%in: i32, %old: i32):
    linalg.yield %in : i32
  }
  // expected-remark @+1 {{may be read by}}
  memref.copy %t, %o : memref<4xi32> to memref<4xi32>
  return
}
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  func.call @g(%s, %s) : (memref<4xi32>, memref<4xi32>) -> ()
  return
}

// -----

// A clone that stays is still a clone.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> memref<4xi32> {
  // expected-remark @+1 {{its target is returned}}
  %t = bufferization.clone %s : memref<4xi32> to memref<4xi32>
  return %t : memref<4xi32>
}

// -----

// So is one of a size that is not known.
func.func @f(%s: memref<?xi32>, %i: index, %k: i32, %p: i1) {
  // expected-remark @+1 {{its target escapes through 'my.keep'}}
  %t = bufferization.clone %s : memref<?xi32> to memref<?xi32, strided<[?]>>
  "my.keep"(%t) : (memref<?xi32, strided<[?]>>) -> ()
  return
}

// -----

// A reshape needs known sizes.
func.func @f(%s: memref<1x?xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc(%i) : memref<?x1xi32>
  // expected-remark @+1 {{sizes are not all known}}
  linalg.transpose ins(%s : memref<1x?xi32>) outs(%t : memref<?x1xi32>) permutation = [1, 0]
  %y = memref.load %t[%i, %i] : memref<?x1xi32>
  return
}

// -----

// The last reader sees the temporary transposed, and writes the source.
// obstacle: %w, %w : memref<2x2xi32, strided<[1, 2]>>, memref<2x2xi32, strided<[1, 2]>> => %t, %t : memref<2x2xi32>, memref<2x2xi32>
func.func @f(%s: memref<2x2xi32>) {
  %t = memref.alloc() : memref<2x2xi32>
  // expected-remark @+1 {{before the last read}}
  memref.copy %s, %t : memref<2x2xi32> to memref<2x2xi32>
  %w = memref.transpose %t (i, j) -> (j, i) : memref<2x2xi32> to memref<2x2xi32, strided<[1, 2]>>
  linalg.add ins(%w, %w : memref<2x2xi32, strided<[1, 2]>>, memref<2x2xi32, strided<[1, 2]>>) outs(%s : memref<2x2xi32>)
  return
}

// -----

// The elements of the source that it writes are one.
// obstacle: strided<[0]> => strided<[2]>
func.func @f(%s: memref<4xi32, strided<[0]>>) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{before the last read}}
  memref.copy %s, %t : memref<4xi32, strided<[0]>> to memref<4xi32>
  linalg.add ins(%t, %t : memref<4xi32>, memref<4xi32>) outs(%s : memref<4xi32, strided<[0]>>)
  return
}

// -----

// An iteration that skips the overwrite copies what an earlier one computed.
func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32) {
  %t = memref.alloc() : memref<4xi32>
  affine.for %j = 0 to 2 {
    %p = arith.cmpi eq, %i, %j : index
    scf.if %p {
      linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
    }
    // expected-remark @+1 {{previous iteration}}
    memref.copy %t, %o : memref<4xi32> to memref<4xi32>
    linalg.add ins(%o, %s : memref<4xi32>, memref<4xi32>) outs(%o : memref<4xi32>)
  }
  return
}

// -----

// The payload of an update stores to an element that a later step would read.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32) {
  %t = memref.alloc() : memref<4xi32>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%s : memref<4xi32>) outs(%t : memref<4xi32>) {
  ^bb0(%in: i32, %old: i32):
    memref.store %k, %t[%i] : memref<4xi32>  // obstacle
    linalg.yield %in : i32
  }
  // expected-remark @+1 {{its target is read at}}
  memref.copy %t, %s : memref<4xi32> to memref<4xi32>
  return
}

// -----

// The buffer escapes while it holds the copy, and unknown code must see what it holds later.
func.func @f(%i: index, %k: i32) {
  %whole = memref.alloc() : memref<8xi32>
  memref.store %k, %whole[%i] : memref<8xi32>
  %u = memref.subview %whole[0] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1]>>
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its target escapes through 'my.keep'}}
  memref.copy %u, %t : memref<4xi32, strided<[1]>> to memref<4xi32>
  "my.keep"(%t) : (memref<4xi32>) -> ()
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  "my.look"() : () -> ()
  return
}

// -----

// A callee frees the target, and must not get the source.
func.func private @consume(%m: memref<4xi32>, %i: index) {
  %x0 = memref.load %m[%i] : memref<4xi32>
  vector.print %x0 : i32
  memref.dealloc %m : memref<4xi32>
  return
}
func.func @f(%i: index, %k: i32) {
  %whole = memref.alloc() : memref<8xi32>
  memref.store %k, %whole[%i] : memref<8xi32>
  %u = memref.subview %whole[0] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1]>>
  %t = memref.alloc() : memref<4xi32>
  // expected-remark-re @+1 {{'func.call' at {{.*}} cannot be given another buffer for its target}}
  memref.copy %u, %t : memref<4xi32, strided<[1]>> to memref<4xi32>
  func.call @consume(%t, %i) : (memref<4xi32>, index) -> ()
  memref.dealloc %whole : memref<8xi32>
  return
}

// -----

// The overwrite reads a transposed view, and so some of what it has written.
// obstacle: %w, %w : memref<2x2xi32, strided<[1, 2]>>, memref<2x2xi32, strided<[1, 2]>> => %s, %s : memref<2x2xi32>, memref<2x2xi32>
func.func @f(%s: memref<2x2xi32>, %o: memref<2x2xi32>) -> memref<2x2xi32> {
  %t = memref.alloc() : memref<2x2xi32>
  linalg.add ins(%s, %s : memref<2x2xi32>, memref<2x2xi32>) outs(%t : memref<2x2xi32>)
  // expected-remark @+1 {{its source is returned}}
  memref.copy %t, %o : memref<2x2xi32> to memref<2x2xi32>
  %w = memref.transpose %t (i, j) -> (j, i) : memref<2x2xi32> to memref<2x2xi32, strided<[1, 2]>>
  linalg.add ins(%w, %w : memref<2x2xi32, strided<[1, 2]>>, memref<2x2xi32, strided<[1, 2]>>) outs(%t : memref<2x2xi32>)
  return %t : memref<2x2xi32>
}

// -----

// The payload of the overwrite after the branch reads the copy.
// obstacle: load %t => load %s
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> memref<4xi32> {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  scf.if %p {
    // expected-remark @+1 {{its target is already used}}
    memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  }
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%s : memref<4xi32>) outs(%t : memref<4xi32>) {
  ^bb0(%in: i32, %old: i32):
    %y = memref.load %t[%i] : memref<4xi32>
    linalg.yield %y : i32
  }
  return %t : memref<4xi32>
}

// -----

// No plain allocation has the type of this clone.
func.func @f(%s: memref<4xi32, strided<[2]>>, %i: index) -> i32 {
  // expected-remark @+1 {{no plain allocation's type}}
  %t = bufferization.clone %s : memref<4xi32, strided<[2]>> to memref<4xi32, strided<[2]>>
  %x = memref.load %t[%i] : memref<4xi32, strided<[2]>>
  return %x : i32
}

// -----

// A callee gives the address in the table away.
func.func private @use(%m: memref<index>) -> index {
  %a = memref.load %m[] : memref<index>
  return %a : index
}
func.func @f(%s: memref<4xi32>) -> index {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its target escapes through 'memref.extract_aligned_pointer_as_index'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %a = memref.extract_aligned_pointer_as_index %t : memref<4xi32> -> index
  %m = memref.alloc() : memref<index>
  memref.store %a, %m[] : memref<index>
  %b = func.call @use(%m) : (memref<index>) -> index
  return %b : index
}

// -----

// The table is returned.
func.func @f(%s: memref<4xi32>) -> memref<index> {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its target escapes through 'memref.extract_aligned_pointer_as_index'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %a = memref.extract_aligned_pointer_as_index %t : memref<4xi32> -> index
  %m = memref.alloc() : memref<index>
  memref.store %a, %m[] : memref<index>
  return %m : memref<index>
}

// -----

// The size of the target comes from unknown code with no operand.
func.func @f(%s: memref<4xi32>) -> memref<?xi32> {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  %n = "my.index"() : () -> index
  %o = memref.alloc(%n) : memref<?xi32>
  // expected-remark-re @+1 {{the sizes may differ until 'my.index' at {{.*}} has passed}}
  memref.copy %t, %o : memref<4xi32> to memref<?xi32>
  return %o : memref<?xi32>
}

// -----

// CHECK-LABEL: @update_that_nothing_reads
// CHECK: memref.copy
func.func @update_that_nothing_reads(%s: memref<4xi32>) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{and nothing reads that}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  linalg.add ins(%t, %t : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  return
}
