// RUN: kernelgen-opt %s --split-input-file --allow-unregistered-dialect -p 'copy-cleanup{assume-noalias=true}' | filecheck %s
// RUN: kernelgen-opt %s -split-input-file -allow-unregistered-dialect -copy-cleanup=assume-noalias=true --remarks -verify-diagnostics

// CHECK-LABEL: @read_through_views_and_loops
// CHECK-NEXT: %subview = memref.subview %arg0[2]
// CHECK-NEXT: scf.for
// CHECK-NEXT: memref.load %subview
// CHECK-NOT: dealloc
func.func @read_through_views_and_loops(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its readers use the source}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %v = memref.subview %t[2] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 2>>
  scf.for %j = %i to %i step %i {
    %x = memref.load %v[%i] : memref<2xi32, strided<[1], offset: 2>>
  }
  memref.dealloc %t : memref<4xi32>
  memref.store %k, %s[%i] : memref<4xi32>
  return
}

// -----

// CHECK-LABEL: @retyped_views
// CHECK-NEXT: memref.expand_shape %arg0 {{.*}} into memref<2x2xi32, strided<[6, 3], offset: 1>>
// CHECK-NEXT: memref.transpose {{.*}} to memref<2x2xi32, strided<[3, 6], offset: 1>>
// CHECK-NEXT: memref.subview {{.*}} to memref<2xi32, strided<[6], offset: 4>>
// CHECK-NEXT: memref.collapse_shape {{.*}} into memref<4xi32, strided<[3], offset: 1>>
// CHECK-NEXT: memref.cast {{.*}} to memref<?xi32, strided<[3], offset: 1>>
func.func @retyped_views(%s: memref<4xi32, strided<[3], offset: 1>>, %i: index, %k: i32, %p: i1) -> (i32, i32) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its readers use the source}}
  memref.copy %s, %t : memref<4xi32, strided<[3], offset: 1>> to memref<4xi32>
  %e = memref.expand_shape %t [[0, 1]] output_shape [2, 2] : memref<4xi32> into memref<2x2xi32>
  %r = memref.transpose %e (a, b) -> (b, a) : memref<2x2xi32> to memref<2x2xi32, strided<[1, 2]>>
  %v = memref.subview %r[1, 0] [1, 2] [1, 1] : memref<2x2xi32, strided<[1, 2]>> to memref<2xi32, strided<[2], offset: 1>>
  %c = memref.collapse_shape %e [[0, 1]] : memref<2x2xi32> into memref<4xi32>
  %d = memref.cast %c : memref<4xi32> to memref<?xi32>
  %x = memref.load %v[%i] : memref<2xi32, strided<[2], offset: 1>>
  %y = memref.load %d[%i] : memref<?xi32>
  return %x, %y : i32, i32
}

// -----

// CHECK-LABEL: @past_a_call_that_writes_elsewhere
// CHECK: call @get(%0, %1, %arg0)
memref.global "private" @g : memref<4xi32> = dense<1>
memref.global "private" @h : memref<4xi32> = dense<2>
func.func @past_a_call_that_writes_elsewhere(%i: index, %k: i32, %p: i1) -> i32 {
  %g = memref.get_global @g : memref<4xi32>
  %h = memref.get_global @h : memref<4xi32>
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its readers use the source}}
  memref.copy %g, %t : memref<4xi32> to memref<4xi32>
  %x = call @get(%t, %h, %i) : (memref<4xi32>, memref<4xi32>, index) -> i32
  return %x : i32
}
func.func private @get(%a: memref<4xi32>, %b: memref<4xi32>, %i: index) -> i32 {
  %x = memref.load %a[%i] : memref<4xi32>
  memref.store %x, %b[%i] : memref<4xi32>
  return %x : i32
}

// -----

// Unknown code cannot change a constant, nor a buffer that it has not been given yet.
// CHECK-LABEL: @past_unknown_code
// CHECK-NOT: memref.copy
memref.global "private" constant @c : memref<4xi32> = dense<1>
func.func @past_unknown_code(%i: index, %k: i32, %p: i1) -> (i32, i32) {
  %c = memref.get_global @c : memref<4xi32>
  %s = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%s : memref<4xi32>)
  %t = memref.alloc() : memref<4xi32>
  %u = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its readers use the source}}
  memref.copy %c, %t : memref<4xi32> to memref<4xi32>
  // expected-remark @+1 {{its readers use the source}}
  memref.copy %s, %u : memref<4xi32> to memref<4xi32>
  "my.effect"() : () -> ()
  %x = memref.load %t[%i] : memref<4xi32>
  %y = memref.load %u[%i] : memref<4xi32>
  "my.keep"(%s) : (memref<4xi32>) -> ()
  return %x, %y : i32, i32
}

// -----

// CHECK-LABEL: @read_in_later_blocks
// CHECK: memref.load %arg0
func.func @read_in_later_blocks(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its readers use the source}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  cf.br ^loop
^done:
  memref.store %k, %s[%i] : memref<4xi32>
  return %x : i32
^loop:
  %x = memref.load %t[%i] : memref<4xi32>
  cf.cond_br %p, ^loop, ^done
}

// -----

// CHECK-LABEL: @dead_source_in_place
// CHECK-NEXT: %alloc = memref.alloc() {alignment = 64 : i64}
// CHECK-NEXT: linalg.fill
// CHECK-NEXT: scf.if
// CHECK-NEXT: memref.store %arg1, %alloc
func.func @dead_source_in_place(%i: index, %k: i32, %p: i1) {
  %s = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%s : memref<4xi32>)
  scf.if %p {
    %t = memref.alloc() {alignment = 64 : i64} : memref<4xi32>
    // expected-remark @+1 {{its dead source is used in place}}
    memref.copy %s, %t : memref<4xi32> to memref<4xi32>
    memref.store %k, %t[%i] : memref<4xi32>
    %x = memref.load %t[%i] : memref<4xi32>
    vector.print %x : i32
    memref.dealloc %t : memref<4xi32>
  }
  memref.dealloc %s : memref<4xi32>
  return
}

// -----

// CHECK-LABEL: @a_chain_into_an_output
// CHECK-NEXT: linalg.add ins(%arg0, %arg0 : {{.*}}) outs(%arg1 :
// CHECK-NEXT: memref.store %arg3, %arg1
// CHECK-NEXT: return
func.func @a_chain_into_an_output(%in: memref<4xi32>, %out: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloca() : memref<4xi32>
  linalg.add ins(%in, %in : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  %u = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its dead source is used in place}}
  linalg.copy ins(%t : memref<4xi32>) outs(%u : memref<4xi32>)
  memref.store %k, %u[%i] : memref<4xi32>
  // expected-remark @+1 {{straight into the target, assuming that an argument which is only copied to overlaps no other buffer}}
  memref.copy %u, %out : memref<4xi32> to memref<4xi32>
  memref.dealloc %u : memref<4xi32>
  return
}

// -----

// The border is filled first, and the two halves are written side by side.
// CHECK-LABEL: @pad_and_concatenate
// CHECK: %alloc = memref.alloc() : memref<6xi32>
// CHECK-NEXT: linalg.fill ins(%arg1 : i32) outs(%alloc
// CHECK-NOT: memref.alloc
// CHECK: return
func.func @pad_and_concatenate(%a: memref<2xi32>, %k: i32) -> memref<6xi32> {
  %t = memref.alloc() : memref<2xi32>
  linalg.add ins(%a, %a : memref<2xi32>, memref<2xi32>) outs(%t : memref<2xi32>)
  %u = memref.alloc() : memref<2xi32>
  linalg.mul ins(%a, %a : memref<2xi32>, memref<2xi32>) outs(%u : memref<2xi32>)
  %r = memref.alloc() : memref<6xi32>
  linalg.fill ins(%k : i32) outs(%r : memref<6xi32>)
  %lo = memref.subview %r[1] [2] [1] : memref<6xi32> to memref<2xi32, strided<[1], offset: 1>>
  // expected-remark @+1 {{straight into the target}}
  memref.copy %t, %lo : memref<2xi32> to memref<2xi32, strided<[1], offset: 1>>
  %hi = memref.subview %r[3] [2] [1] : memref<6xi32> to memref<2xi32, strided<[1], offset: 3>>
  // expected-remark @+1 {{straight into the target}}
  memref.copy %u, %hi : memref<2xi32> to memref<2xi32, strided<[1], offset: 3>>
  return %r : memref<6xi32>
}

// -----

// CHECK-LABEL: @tiles_with_one_scratch_buffer
// CHECK-NOT: memref.alloc
// CHECK: linalg.fill {{.*}} outs(%subview
func.func @tiles_with_one_scratch_buffer(%out: memref<3x4xi32>, %k: i32) {
  %t = memref.alloc() : memref<4xi32>
  affine.for %j = 0 to 3 {
    linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
    %row = memref.subview %out[%j, 0] [1, 4] [1, 1] : memref<3x4xi32> to memref<4xi32, strided<[1], offset: ?>>
    // expected-remark @+1 {{straight into the target}}
    memref.copy %t, %row : memref<4xi32> to memref<4xi32, strided<[1], offset: ?>>
  }
  memref.dealloc %t : memref<4xi32>
  return
}

// -----

// CHECK-LABEL: @sized_by_the_temporary
// CHECK: %alloc = memref.alloc(%arg0)
// CHECK-NEXT: linalg.fill
// CHECK-NEXT: arith.constant
// CHECK-NEXT: return %alloc
func.func @sized_by_the_temporary(%n: index, %k: i32) -> memref<?xi32> {
  %t = memref.alloc(%n) : memref<?xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<?xi32>)
  %c0 = arith.constant 0 : index
  %d = memref.dim %t, %c0 : memref<?xi32>
  %u = memref.alloc(%d) : memref<?xi32>
  // expected-remark @+1 {{straight into the target}}
  memref.copy %t, %u : memref<?xi32> to memref<?xi32>
  return %u : memref<?xi32>
}

// -----

// CHECK-LABEL: @reshaped_result
// CHECK-NEXT: %[[FLAT:.*]] = memref.collapse_shape %arg0
// CHECK-NEXT: linalg.fill {{.*}} outs(%[[FLAT]]
// CHECK-NEXT: return
func.func @reshaped_result(%out: memref<2x2xi32>, %k: i32) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  %e = memref.expand_shape %t [[0, 1]] output_shape [2, 2] : memref<4xi32> into memref<2x2xi32>
  // expected-remark @+1 {{straight into the target}}
  memref.copy %e, %out : memref<2x2xi32> to memref<2x2xi32>
  return
}

// -----

// CHECK-LABEL: @update_of_a_draft
// CHECK-NEXT: memref.store %arg2, %arg0
// CHECK-NEXT: return
func.func @update_of_a_draft(%cache: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{it copies a buffer to itself}}
  memref.copy %cache, %t : memref<4xi32> to memref<4xi32>
  memref.store %k, %t[%i] : memref<4xi32>
  // expected-remark @+1 {{straight into the target}}
  memref.copy %t, %cache : memref<4xi32> to memref<4xi32>
  return
}

// -----

// CHECK-LABEL: @copies_that_do_nothing
// CHECK-NEXT: linalg.fill
// CHECK-NEXT: return
func.func @copies_that_do_nothing(%a: memref<4xi32>, %b: memref<4xi32>, %k: i32) {
  %x = memref.subview %a[2] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 2>>
  %y = memref.subview %a[2] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 2>>
  // expected-remark @+1 {{it copies a buffer to itself}}
  memref.copy %x, %y : memref<2xi32, strided<[1], offset: 2>> to memref<2xi32, strided<[1], offset: 2>>
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its target is never read afterwards}}
  memref.copy %a, %t : memref<4xi32> to memref<4xi32>
  memref.dealloc %t : memref<4xi32>
  %u = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source is never written}}
  memref.copy %u, %b : memref<4xi32> to memref<4xi32>
  // expected-remark @+1 {{its target is overwritten}}
  memref.copy %a, %b : memref<4xi32> to memref<4xi32>
  linalg.fill ins(%k : i32) outs(%b : memref<4xi32>)
  return
}

// -----

// Every caller of the private function passes buffers that are apart.
// CHECK-LABEL: @callers_are_analysed
// CHECK-NOT: memref.copy
func.func private @callers_are_analysed(%a: memref<4xi32>, %b: memref<4xi32>, %k: i32) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its readers use the source}}
  memref.copy %a, %t : memref<4xi32> to memref<4xi32>
  linalg.fill ins(%k : i32) outs(%b : memref<4xi32>)
  linalg.add ins(%t, %b : memref<4xi32>, memref<4xi32>) outs(%b : memref<4xi32>)
  return
}
func.func @main(%a: memref<4xi32>, %k: i32) -> memref<4xi32> {
  %b = memref.alloc() : memref<4xi32>
  call @callers_are_analysed(%a, %b, %k) : (memref<4xi32>, memref<4xi32>, i32) -> ()
  return %b : memref<4xi32>
}

// -----

// CHECK-LABEL: @whole_argument_past_a_guard
// CHECK: linalg.fill {{.*}} outs(%arg0
func.func @whole_argument_past_a_guard(%out: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  cf.assert %p, "checked"
  // expected-remark @+1 {{computed straight into}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  return
}

// -----

// CHECK-LABEL: @view_past_a_print
// CHECK: linalg.fill {{.*}} outs(%subview
func.func @view_past_a_print(%big: memref<8xi32>, %k: i32) {
  %i = arith.constant 2 : index
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  vector.print %k : i32
  %w = memref.subview %big[%i] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: ?>>
  // expected-remark @+1 {{computed straight into}}
  memref.copy %t, %w : memref<4xi32> to memref<4xi32, strided<[1], offset: ?>>
  return
}

// -----

// CHECK-LABEL: @private_atomic
// CHECK: memref.atomic_rmw addi %arg1, %arg0
func.func @private_atomic(%out: memref<4xi32>, %k: i32) {
  %i = arith.constant 2 : index
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  %old = memref.atomic_rmw addi %k, %t[%i] : (i32, memref<4xi32>) -> i32
  // expected-remark @+1 {{computed straight into}}
  memref.copy %t, %out : memref<4xi32> to memref<4xi32>
  return
}

// -----

// CHECK-LABEL: @vectors_within_rows
// CHECK: vector.load %arg0
func.func @vectors_within_rows(%s: memref<2x2xi32, strided<[4, 1]>>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %t = memref.alloc() : memref<2x2xi32>
  // expected-remark @+1 {{its readers use the source}}
  memref.copy %s, %t : memref<2x2xi32, strided<[4, 1]>> to memref<2x2xi32>
  scf.for %j = %c0 to %c2 step %c1 {
    %x = vector.load %t[%c1, %j] : memref<2x2xi32>, vector<1xi32>
  }
  return
}

// -----

// CHECK-LABEL: @vectors_in_contiguous_rows
// CHECK: vector.load %arg0
func.func @vectors_in_contiguous_rows(%s: memref<4xi32, strided<[1], offset: ?>>, %i: index) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its readers use the source}}
  memref.copy %s, %t : memref<4xi32, strided<[1], offset: ?>> to memref<4xi32>
  %x = vector.load %t[%i] : memref<4xi32>, vector<1xi32>
  return
}

// -----

// CHECK-LABEL: @a_plain_row_expands_to_a_plain_type
// CHECK: memref<4xi32, strided<[1]>> into memref<2x2xi32>
func.func @a_plain_row_expands_to_a_plain_type(%big: memref<1x4xi32, strided<[8, 1]>>) {
  %i = arith.constant 1 : index
  %t = memref.alloc() : memref<1x4xi32>
  // expected-remark @+1 {{its readers use the source}}
  memref.copy %big, %t : memref<1x4xi32, strided<[8, 1]>> to memref<1x4xi32>
  %flat = memref.collapse_shape %t [[0, 1]] : memref<1x4xi32> into memref<4xi32>
  %square = memref.expand_shape %flat [[0, 1]] output_shape [2, 2] : memref<4xi32> into memref<2x2xi32>
  %x = memref.load %square[%i, %i] : memref<2x2xi32>
  return
}

// -----

// CHECK-LABEL: @unit_dimensions_go_as_mlir_drops_them
// CHECK: to memref<1x1xi32, strided<[2, ?]>>
func.func @unit_dimensions_go_as_mlir_drops_them(%s: memref<1x1x1xi32, strided<[?, 2, ?]>>) {
  %i = arith.constant 0 : index
  %t = memref.alloc() : memref<1x1x1xi32>
  // expected-remark @+1 {{its readers use the source}}
  memref.copy %s, %t : memref<1x1x1xi32, strided<[?, 2, ?]>> to memref<1x1x1xi32>
  %v = memref.subview %t[0, 0, 0] [1, 1, 1] [1, 1, 1] : memref<1x1x1xi32> to memref<1x1xi32, strided<[1, 1]>>
  %x = memref.load %v[%i, %i] : memref<1x1xi32, strided<[1, 1]>>
  return
}
