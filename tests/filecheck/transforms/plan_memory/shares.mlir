// RUN: kernelgen-opt %s -p plan-memory --split-input-file --print-op-custom | filecheck %s
// RUN: kernelgen-opt %s --plan-memory --split-input-file -verify-diagnostics

// Two buffers that are live together lie apart, and a later one takes the place of the first.

!m = memref<4x4xf32>
// CHECK-LABEL: @chain
// CHECK-NEXT:  %[[ARENA:.*]] = memref.alloc() {alignment = 64 : i64} : memref<128xi8>
// CHECK-NEXT:  %[[AT_A:.*]] = arith.constant 0 : index
// CHECK-NEXT:  %[[A:.*]] = memref.view %[[ARENA]][%[[AT_A]]][] : memref<128xi8> to memref<4x4xf32>
// CHECK-NEXT:  linalg.transpose ins(%arg0 : memref<4x4xf32>) outs(%[[A]] :
// CHECK-NEXT:  arith.constant 64 : index
// CHECK:       arith.constant 0 : index
// CHECK:       memref.copy
// CHECK-NEXT:  memref.dealloc %[[ARENA]]
// CHECK-NEXT:  return
func.func @chain(%x: !m) {
  // expected-remark @+1 {{an arena of 128 B replaces 3 buffers of 192 B; at most 128 B are live at once, at 'linalg.transpose' at 23:3: 64 B from 19:8, 64 B from 20:8}}
  %a = memref.alloc() : !m
  %b = memref.alloc() {alignment = 64} : !m
  %c = memref.alloc() : !m
  linalg.transpose ins(%x : !m) outs(%a : !m) permutation = [1, 0]
  linalg.transpose ins(%a : !m) outs(%b : !m) permutation = [1, 0]
  linalg.transpose ins(%b : !m) outs(%c : !m) permutation = [1, 0]
  memref.copy %c, %x : !m to !m
  memref.dealloc %a : !m
  memref.dealloc %b : !m
  memref.dealloc %c : !m
  return
}

// -----

// An elementwise op writes over its input, also through a reshape. Nothing was freed, as before
// the deallocation pipeline, so the arena is not.

// CHECK-LABEL: @in_place
// CHECK-NEXT:  memref.alloc() {{.*}} : memref<64xi8>
// CHECK-NOT:   memref.dealloc
func.func @in_place(%x: memref<16xf32>, %y: memref<4x4xf32>) {
  %a = memref.alloc() : memref<16xf32>
  %b = memref.alloc() : memref<4x4xf32>
  linalg.exp ins(%x : memref<16xf32>) outs(%a : memref<16xf32>)
  %square = memref.expand_shape %a [[0, 1]] output_shape [4, 4] : memref<16xf32> into memref<4x4xf32>
  linalg.exp ins(%square : memref<4x4xf32>) outs(%b : memref<4x4xf32>)
  memref.copy %b, %y : memref<4x4xf32> to memref<4x4xf32>
  return
}

// -----

// A scratch buffer holds nothing between its two contents, so `%other` lies there meanwhile.
// The later contents get a copy of the view.

!m = memref<16xf32>
!half = memref<8xf32, strided<[1]>>
// CHECK-LABEL: @scratch
// CHECK-NEXT:  memref.alloc() {{.*}} : memref<64xi8>
// CHECK:       memref.subview
// CHECK:       %[[LATER:.*]] = memref.subview
// CHECK-NEXT:  linalg.log
// CHECK-NEXT:  memref.copy %[[LATER]], %arg1
func.func @scratch(%x: !m, %y: memref<8xf32>) {
  %t = memref.alloc() : !m
  %other = memref.alloc() : !m
  %half = memref.subview %t[0] [8] [1] : !m to !half
  linalg.exp ins(%x : !m) outs(%t : !m)
  memref.copy %half, %y : !half to memref<8xf32>
  linalg.abs ins(%x : !m) outs(%other : !m)
  memref.copy %other, %x : !m to !m
  linalg.log ins(%x : !m) outs(%t : !m)
  memref.copy %half, %y : !half to memref<8xf32>
  return
}

// -----

// A temporary of a loop is allocated once. Each iteration of a parallel loop has its own arena.

!m = memref<16xf32>
// CHECK-LABEL: @loops
// CHECK-NEXT:  %[[ONCE:.*]] = memref.alloc() {{.*}} : memref<64xi8>
// CHECK-NEXT:  scf.for
// CHECK-NOT:     memref.alloc
// CHECK:       }
// CHECK-NEXT:  memref.dealloc %[[ONCE]]
// CHECK-NEXT:  scf.parallel
// CHECK-NEXT:    %[[OWN:.*]] = memref.alloc() {{.*}} : memref<64xi8>
// CHECK:         memref.dealloc %[[OWN]]
// CHECK-NEXT:    memref.store
func.func @loops(%x: !m, %y: !m, %n: index) {
  scf.for %i = %n to %n step %n {
    %t = memref.alloc() : !m
    linalg.exp ins(%x : !m) outs(%t : !m)
    memref.copy %t, %x : !m to !m
    memref.dealloc %t : !m
  }
  scf.parallel (%i) = (%n) to (%n) step (%n) {
    %t = memref.alloc() : !m
    %u = memref.alloc() : !m
    linalg.exp ins(%x : !m) outs(%t : !m)
    linalg.log ins(%t : !m) outs(%u : !m)
    %value = memref.load %u[%i] : !m
    memref.store %value, %y[%i] : !m
    memref.dealloc %t : !m
    memref.dealloc %u : !m
  }
  return
}

// -----

// Each memory space has its arena, and an offset has the alignment of its buffer.

// CHECK-LABEL: @spaces
// CHECK-DAG:   memref.alloc() {alignment = 16 : i64} : memref<19xi8, #gpu.address_space<private>>
// CHECK-DAG:   memref.alloc() {alignment = 32 : i64} : memref<35xi8>
!own = memref<3xi8, #gpu.address_space<private>>
func.func @spaces(%byte: i8, %i: index, %vector: vector<8xf32>) -> (i8, i8, i8, vector<8xf32>) {
  %a = memref.alloc() : !own
  %b = memref.alloc() : !own
  %c = memref.alloc() : memref<3xi8>
  %d = memref.alloc() : memref<vector<8xf32>>
  memref.store %byte, %a[%i] : !own
  memref.store %byte, %b[%i] : !own
  memref.store %byte, %c[%i] : memref<3xi8>
  memref.store %vector, %d[] : memref<vector<8xf32>>
  %0 = memref.load %a[%i] : !own
  %1 = memref.load %b[%i] : !own
  %2 = memref.load %d[] : memref<vector<8xf32>>
  %3 = memref.load %c[%i] : memref<3xi8>
  return %0, %1, %3, %2 : i8, i8, i8, vector<8xf32>
}

// -----

// What is in no arena is allocated late and freed early.

!m = memref<?xf32>
// CHECK-LABEL: @dynamic
// CHECK-NEXT:  linalg.abs
// CHECK-NEXT:  memref.alloc(%arg1)
// CHECK-NEXT:  linalg.exp
// CHECK-NEXT:  memref.copy
// CHECK-NEXT:  memref.dealloc
// CHECK-NEXT:  linalg.log
func.func @dynamic(%x: !m, %n: index) {
  // expected-remark @+1 {{allocated late and freed early, but not planned: no other buffer could share its memory}}
  %t = memref.alloc(%n) : !m
  linalg.abs ins(%x : !m) outs(%x : !m)
  linalg.exp ins(%x : !m) outs(%t : !m)
  memref.copy %t, %x : !m to !m
  linalg.log ins(%x : !m) outs(%x : !m)
  memref.dealloc %t : !m
  return
}
