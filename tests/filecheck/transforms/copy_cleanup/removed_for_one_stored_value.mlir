// RUN: kernelgen-opt %s --split-input-file --allow-unregistered-dialect -p 'copy-cleanup{assume-noalias=true}' | filecheck %s
// RUN: kernelgen-opt %s -split-input-file -allow-unregistered-dialect -copy-cleanup=assume-noalias=true --remarks -verify-diagnostics

// CHECK-LABEL: @each_value_goes_elsewhere
// CHECK-NEXT: linalg.add {{.*}} outs(%arg1
// CHECK-NEXT: linalg.add ins(%arg1, {{.*}} outs(%arg2
// CHECK-NEXT: return
func.func @each_value_goes_elsewhere(%s: memref<4xi32>, %a: memref<4xi32>, %b: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{straight into the target}}
  memref.copy %t, %a : memref<4xi32> to memref<4xi32>
  linalg.add ins(%t, %t : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{straight into the target}}
  memref.copy %t, %b : memref<4xi32> to memref<4xi32>
  memref.dealloc %t : memref<4xi32>
  return
}

// -----

// CHECK-LABEL: @shared_view_is_made_again
// CHECK: %[[OLD:.*]] = memref.expand_shape %alloc
// CHECK: %[[NEW:.*]] = memref.expand_shape %arg0
// CHECK-NEXT: memref.load %[[NEW]]
// CHECK: memref.load %[[OLD]]
func.func @shared_view_is_made_again(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> memref<4xi32> {
  %t = memref.alloc() : memref<4xi32>
  %e = memref.expand_shape %t [[0, 1]] output_shape [2, 2] : memref<4xi32> into memref<2x2xi32>
  // expected-remark @+1 {{its readers use the source}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %y = memref.load %e[%i, %i] : memref<2x2xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  memref.store %y, %t[%i] : memref<4xi32>
  %z = memref.load %e[%i, %i] : memref<2x2xi32>
  vector.print %z : i32
  return %t : memref<4xi32>
}

// -----

// CHECK-LABEL: @copy_back
// CHECK-NEXT: linalg.add ins(%arg0, %arg0 {{.*}} outs(%arg0
// CHECK-NEXT: return
func.func @copy_back(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{straight into the target}}
  memref.copy %t, %s : memref<4xi32> to memref<4xi32>
  return
}

// -----

// CHECK-LABEL: @copy_then_update
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: linalg.add ins(%arg0, %arg0 {{.*}} outs(%alloc
func.func @copy_then_update(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> memref<4xi32> {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its readers use the source}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  linalg.add ins(%t, %t : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  return %t : memref<4xi32>
}

// -----

// CHECK-LABEL: @copy_then_update_the_source
// CHECK-NEXT: linalg.add ins(%arg0, %arg0 {{.*}} outs(%arg0
// CHECK-NEXT: return
func.func @copy_then_update_the_source(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its readers use the source}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  linalg.add ins(%t, %t : memref<4xi32>, memref<4xi32>) outs(%s : memref<4xi32>)
  return
}

// -----

// CHECK-LABEL: @never_read
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: memref.store
func.func @never_read(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> memref<4xi32> {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{what it writes is never read}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  memref.store %k, %t[%i] : memref<4xi32>
  %e = memref.expand_shape %t [[0, 1]] output_shape [1, 4] : memref<4xi32> into memref<1x4xi32>
  linalg.fill ins(%k : i32) outs(%e : memref<1x4xi32>)
  return %t : memref<4xi32>
}

// -----

// CHECK-LABEL: @shared_fill
// CHECK-NEXT: linalg.fill {{.*}} outs(%arg1
// CHECK-NEXT: linalg.fill {{.*}} outs(%arg0
// CHECK-NEXT: return
func.func @shared_fill(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  // expected-remark @+1 {{holds only the fill}}
  memref.copy %t, %s : memref<4xi32> to memref<4xi32>
  // expected-remark @+1 {{straight into the target}}
  memref.copy %t, %o : memref<4xi32> to memref<4xi32>
  memref.dealloc %t : memref<4xi32>
  return
}

// -----

// CHECK-LABEL: @dead_fill
// CHECK-NEXT: affine.for
// CHECK-NEXT: linalg.fill {{.*}} outs(%arg0
// CHECK-NOT: memref.dealloc
func.func @dead_fill(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  affine.for %j = 0 to 2 {
    // expected-remark @+1 {{holds only the fill}}
    memref.copy %t, %s : memref<4xi32> to memref<4xi32>
    %x0 = memref.load %s[%i] : memref<4xi32>
    vector.print %x0 : i32
  }
  memref.dealloc %t : memref<4xi32>
  return
}

// -----

// CHECK-LABEL: @exact_splat
// CHECK-NEXT: %[[X:.*]] = arith.constant 0x7FC00001 : f32
// CHECK-NEXT: linalg.fill ins(%[[X]]
memref.global "private" constant @nan : memref<4xf32> = dense<0x7FC00001>
func.func @exact_splat(%o: memref<4xf32>, %i: index, %k: i32, %p: i1) {
  %g = memref.get_global @nan : memref<4xf32>
  // expected-remark @+1 {{a splat constant}}
  memref.copy %g, %o : memref<4xf32> to memref<4xf32>
  linalg.abs ins(%o : memref<4xf32>) outs(%o : memref<4xf32>)
  return
}

// -----

// CHECK-LABEL: @generic_adds_a_unit_dimension
// CHECK-NEXT: memref.expand_shape %arg0 {{.*}} into memref<1x4xi32, strided<[8, 2]>>
// CHECK-NEXT: memref.load
func.func @generic_adds_a_unit_dimension(%s: memref<4xi32, strided<[2]>>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<1x4xi32>
  // expected-remark @+1 {{its readers use the source}}
  linalg.generic {indexing_maps = [affine_map<(u, i) -> (i)>, affine_map<(u, i) -> (u, i)>], iterator_types = ["parallel", "parallel"]} ins(%s : memref<4xi32, strided<[2]>>) outs(%t : memref<1x4xi32>) {
  ^bb0(%in: i32, %old: i32):
    linalg.yield %in : i32
  }
  %y = memref.load %t[%i, %i] : memref<1x4xi32>
  vector.print %y : i32
  return
}

// -----

// CHECK-LABEL: @transpose_of_a_unit_dimension
// CHECK-NEXT: memref.collapse_shape %arg0
// CHECK-NEXT: memref.expand_shape {{.*}} into memref<4x1xi32>
func.func @transpose_of_a_unit_dimension(%s: memref<1x4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4x1xi32>
  // expected-remark @+1 {{its readers use the source}}
  linalg.transpose ins(%s : memref<1x4xi32>) outs(%t : memref<4x1xi32>) permutation = [1, 0]
  %y = memref.load %t[%i, %i] : memref<4x1xi32>
  vector.print %y : i32
  return
}

// -----

// CHECK-LABEL: @both_branches
// CHECK-NEXT: scf.if %arg4 {
// CHECK-NEXT: linalg.add {{.*}} outs(%arg1
// CHECK-NEXT: else
// CHECK-NEXT: linalg.add {{.*}} outs(%arg1
// CHECK-NOT: dealloc
func.func @both_branches(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %r = scf.if %p -> memref<4xi32> {
    %t = memref.alloc() : memref<4xi32>
    linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
    scf.yield %t : memref<4xi32>
  } else {
    %t = memref.alloc() : memref<4xi32>
    linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
    scf.yield %t : memref<4xi32>
  }
  // expected-remark @+1 {{in 2 of 2 branches}}
  memref.copy %r, %o : memref<4xi32> to memref<4xi32>
  memref.dealloc %r : memref<4xi32>
  return
}

// -----

// CHECK-LABEL: @branch_yields_the_target
// CHECK-NEXT: scf.if %arg3 {
// CHECK-NEXT: linalg.add {{.*}} outs(%arg0
// CHECK-NOT: copy
func.func @branch_yields_the_target(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %r = scf.if %p -> memref<4xi32> {
    %t = memref.alloc() : memref<4xi32>
    linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
    scf.yield %t : memref<4xi32>
  } else {
    scf.yield %s : memref<4xi32>
  }
  // expected-remark @+2 {{it copies a buffer to itself}}
  // expected-remark @+1 {{in 1 of 2 branches}}
  memref.copy %r, %s : memref<4xi32> to memref<4xi32>
  return
}

// -----

// CHECK-LABEL: @loop_carries_its_scratch
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: affine.for
// CHECK-NEXT: linalg.add
// CHECK-NEXT: affine.yield %alloc
func.func @loop_carries_its_scratch(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> memref<4xi32> {
  %t = memref.alloc() : memref<4xi32>
  %r = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<4xi32> {
    linalg.add ins(%c, %c : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
    %n = memref.alloc() : memref<4xi32>
    // expected-remark @+1 {{the loop carries its source}}
    memref.copy %t, %n : memref<4xi32> to memref<4xi32>
    affine.yield %n : memref<4xi32>
  }
  return %r : memref<4xi32>
}

// -----

// CHECK-LABEL: @loop_computes_into_what_it_yields
// CHECK-NEXT: affine.for
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: linalg.generic
// CHECK: affine.yield %alloc
func.func @loop_computes_into_what_it_yields(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> memref<4xi32> {
  %t = memref.alloc() : memref<4xi32>
  %r = affine.for %j = 0 to 2 iter_args(%c = %s) -> memref<4xi32> {
    linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%c : memref<4xi32>) outs(%t : memref<4xi32>) {
    ^bb0(%in: i32, %old: i32):
      linalg.yield %in : i32
    }
    %n = memref.alloc() : memref<4xi32>
    // expected-remark @+1 {{straight into the target}}
    memref.copy %t, %n : memref<4xi32> to memref<4xi32>
    affine.yield %n : memref<4xi32>
  }
  return %r : memref<4xi32>
}

// -----

// CHECK-LABEL: @vector_overwrites
// CHECK: vector.transfer_write {{.*}}, %arg0[
func.func @vector_overwrites(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %zero = arith.constant 0 : index
  %v = vector.broadcast %k : i32 to vector<4xi32>
  %t = memref.alloc() : memref<4xi32>
  affine.for %j = 0 to 2 {
    vector.transfer_write %v, %t[%zero] {in_bounds = [true]} : vector<4xi32>, memref<4xi32>
    // expected-remark @+1 {{straight into the target}}
    memref.copy %t, %s : memref<4xi32> to memref<4xi32>
  }
  return
}

// -----

// CHECK-LABEL: @noalias
// CHECK-NEXT: linalg.generic {{.*}} outs(%arg1
func.func @noalias(%s: memref<4xi32>, %o: memref<4xi32> {llvm.noalias}, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%s : memref<4xi32>) outs(%t : memref<4xi32>) {
  ^bb0(%in: i32, %old: i32):
    linalg.yield %in : i32
  }
  // expected-remark @+1 {{straight into the target}}
  memref.copy %t, %o : memref<4xi32> to memref<4xi32>
  %x0 = memref.load %o[%i] : memref<4xi32>
  vector.print %x0 : i32
  return
}

// -----

// CHECK-LABEL: @returned_destination
// CHECK-NEXT: linalg.generic {{.*}} outs(%arg1
func.func @returned_destination(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32, %p: i1) -> memref<4xi32> {
  %t = memref.alloc() : memref<4xi32>
  linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%s : memref<4xi32>) outs(%t : memref<4xi32>) {
  ^bb0(%in: i32, %old: i32):
    linalg.yield %in : i32
  }
  // expected-remark @+1 {{assuming}}
  memref.copy %t, %o : memref<4xi32> to memref<4xi32>
  return %o : memref<4xi32>
}

// -----

// CHECK-LABEL: @clone
// CHECK-NEXT: memref.load %arg0
// CHECK-NOT: dealloc
func.func @clone(%s: memref<?xi32>, %i: index, %k: i32, %p: i1) {
  // expected-remark @+1 {{its readers use the source}}
  %t = bufferization.clone %s : memref<?xi32> to memref<?xi32>
  %y = memref.load %t[%i] : memref<?xi32>
  vector.print %y : i32
  memref.dealloc %t : memref<?xi32>
  return
}

// -----

// CHECK-LABEL: @index_is_loaded_late
// CHECK-NEXT: memref.load
// CHECK-NEXT: memref.subview
// CHECK-NEXT: linalg.add {{.*}} outs(%subview
func.func @index_is_loaded_late(%s: memref<4xi32>, %at: memref<index>, %o: memref<8xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  linalg.add ins(%s, %s : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  %n = memref.load %at[] : memref<index>
  %w = memref.subview %o[%n] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: ?>>
  // expected-remark @+1 {{straight into the target}}
  memref.copy %t, %w : memref<4xi32> to memref<4xi32, strided<[1], offset: ?>>
  return
}

// -----

// CHECK-LABEL: @address_is_only_compared
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: memref.load %arg0
// CHECK: memref.extract_aligned_pointer_as_index %alloc
func.func @address_is_only_compared(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its readers use the source}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %x0 = memref.load %t[%i] : memref<4xi32>
  vector.print %x0 : i32
  %a = memref.extract_aligned_pointer_as_index %t : memref<4xi32> -> index
  %b = memref.extract_aligned_pointer_as_index %s : memref<4xi32> -> index
  %differ = arith.cmpi ne, %a, %b : index
  scf.if %differ {
    memref.dealloc %t : memref<4xi32>
  }
  return
}

// -----

// CHECK-LABEL: @before_deallocation_is_lowered
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: memref.load %arg0
// CHECK: bufferization.dealloc (%alloc
func.func @before_deallocation_is_lowered(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its readers use the source}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %x0 = memref.load %t[%i] : memref<4xi32>
  vector.print %x0 : i32
  bufferization.dealloc (%t : memref<4xi32>) if (%p)
  return
}

// -----

// CHECK-LABEL: @shared_bias
// CHECK: linalg.broadcast ins(%arg0 {{.*}} outs(%alloc :
// CHECK: linalg.broadcast ins(%arg0 {{.*}} outs(%alloc_0 :
// CHECK-NEXT: linalg.matmul {{.*}} outs(%alloc_0 :
func.func @shared_bias(%b: memref<2xi32>, %w: memref<2x2xi32>) -> memref<2x2xi32> {
  %z = memref.alloc() : memref<2x2xi32>
  linalg.broadcast ins(%b : memref<2xi32>) outs(%z : memref<2x2xi32>) dimensions = [0]
  %t = memref.alloc() : memref<2x2xi32>
  // expected-remark @+1 {{holds only the broadcast}}
  memref.copy %z, %t : memref<2x2xi32> to memref<2x2xi32>
  linalg.matmul ins(%w, %w : memref<2x2xi32>, memref<2x2xi32>) outs(%t : memref<2x2xi32>)
  linalg.matmul ins(%t, %w : memref<2x2xi32>, memref<2x2xi32>) outs(%z : memref<2x2xi32>)
  return %z : memref<2x2xi32>
}

// -----

// CHECK-LABEL: @loops_update_in_place
// CHECK-NEXT: linalg.fill {{.*}} outs(%arg0
// CHECK-NEXT: affine.for {{.*}} = %arg0) -> (memref<4xi32, strided<[2]>>)
// CHECK-NEXT: affine.for {{.*}} -> (memref<4xi32, strided<[2]>>)
// CHECK-NEXT: memref.store {{.*}} : memref<4xi32, strided<[2]>>
// CHECK-NOT: memref.copy
func.func @loops_update_in_place(%o: memref<4xi32, strided<[2]>>, %j: i32, %k: i32) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%j : i32) outs(%t : memref<4xi32>)
  %r = affine.for %a = 0 to 2 iter_args(%c = %t) -> memref<4xi32> {
    %e = affine.for %b = 0 to 2 iter_args(%d = %c) -> memref<4xi32> {
      memref.store %k, %d[%b] : memref<4xi32>
      affine.yield %d : memref<4xi32>
    }
    affine.yield %e : memref<4xi32>
  }
  // expected-remark @+1 {{straight into the target}}
  memref.copy %r, %o : memref<4xi32> to memref<4xi32, strided<[2]>>
  return
}
