// RUN: xdsl-opt %s -p plan-memory --split-input-file | filecheck %s

// In each function two buffers of 64 bytes look as if they could share memory, and cannot.

!m = memref<16xf32>

// obstacle: ins(%a, %b => ins(%x, %b
// CHECK-LABEL: @read_later
// CHECK-NEXT:  memref<128xi8>
func.func @read_later(%x: !m) {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  linalg.exp ins(%x : !m) outs(%a : !m)
  linalg.exp ins(%a : !m) outs(%b : !m)
  linalg.add ins(%a, %b : !m, !m) outs(%x : !m)
  return
}

// -----

!m = memref<16xf32>
#same = affine_map<(i) -> (i)>
#backwards = affine_map<(i) -> (15 - i)>

// obstacle: #same, #backwards => #same, #same
// CHECK-LABEL: @read_out_of_step
// CHECK-NEXT:  memref<128xi8>
func.func @read_out_of_step(%x: !m) {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  linalg.exp ins(%x : !m) outs(%a : !m)
  linalg.generic {indexing_maps = [#same, #backwards, #same], iterator_types = ["parallel"]}
      ins(%a, %a : !m, !m) outs(%b : !m) {
  ^bb0(%p: f32, %q: f32, %old: f32):
    %sum = arith.addf %p, %q : f32
    linalg.yield %sum : f32
  }
  memref.copy %b, %x : !m to !m
  return
}

// -----

!m = memref<16xf32>

// CHECK-LABEL: @read_by_the_next_iteration
// CHECK-NEXT:  memref<128xi8>
func.func @read_by_the_next_iteration(%x: !m, %n: index) {
  %a = memref.alloc() : !m
  linalg.exp ins(%x : !m) outs(%a : !m)
  scf.for %i = %n to %n step %n {  // obstacle
    %b = memref.alloc() : !m
    linalg.exp ins(%a : !m) outs(%b : !m)
    memref.copy %b, %x : !m to !m
  }  // obstacle
  return
}

// -----

!m = memref<16xf32>

// CHECK-LABEL: @live_around_the_loop
// CHECK-NEXT:  memref<128xi8>
func.func @live_around_the_loop(%x: !m, %n: index) {
  %a = memref.alloc() : !m
  linalg.exp ins(%x : !m) outs(%a : !m)
  scf.for %i = %n to %n step %n {
    memref.copy %a, %x : !m to !m  // obstacle
    %b = memref.alloc() : !m
    linalg.exp ins(%x : !m) outs(%b : !m)
    memref.copy %b, %x : !m to !m
  }
  return
}

// -----

!m = memref<16xf32>

// obstacle: ins(%either => ins(%x
// CHECK-LABEL: @read_through_a_select
// CHECK-NEXT:  memref<128xi8>
func.func @read_through_a_select(%x: !m, %which: i1) {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  %either = arith.select %which, %a, %x : !m
  linalg.exp ins(%x : !m) outs(%a : !m)
  linalg.exp ins(%x : !m) outs(%b : !m)
  memref.copy %b, %x : !m to !m
  linalg.exp ins(%either : !m) outs(%x : !m)
  return
}

// -----

!m = memref<16xf32>

// obstacle: f64 => i32
// CHECK-LABEL: @wider_elements
// CHECK-NEXT:  memref<192xi8>
func.func @wider_elements(%x: !m, %y: memref<16xf64>) {
  %a = memref.alloc() : !m
  %b = memref.alloc() : memref<16xf64>
  linalg.exp ins(%x : !m) outs(%a : !m)
  linalg.copy ins(%a : !m) outs(%b : memref<16xf64>)
  memref.copy %b, %y : memref<16xf64> to memref<16xf64>
  return
}

// -----

!m = memref<16xf32>
!part = memref<16xf32, strided<[-1], offset: 15>>
// obstacle: ins(%reversed : !part) => ins(%a : !m)
// CHECK-LABEL: @another_view
// CHECK-NEXT:  memref<128xi8>
func.func @another_view(%x: !m) {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  linalg.exp ins(%x : !m) outs(%a : !m)
  %reversed = memref.subview %a[15] [16] [-1] : !m to !part
  linalg.exp ins(%reversed : !part) outs(%b : !m)
  memref.copy %b, %x : !m to !m
  return
}

// -----

!m = memref<16xf32>
#same = affine_map<(i) -> (i)>

// obstacle: , library_call = "f"} => }
// CHECK-LABEL: @library
// CHECK-NEXT:  memref<128xi8>
func.func @library(%x: !m) {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  linalg.exp ins(%x : !m) outs(%a : !m)
  linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"], library_call = "f"}
      ins(%a : !m) outs(%b : !m) {
  ^bb0(%p: f32, %old: f32):
    %negated = arith.negf %p : f32
    linalg.yield %negated : f32
  }
  memref.copy %b, %x : !m to !m
  return
}

// -----

!m = memref<16xf32>

// All the iterations write the same values, so they get along, but only while these lie apart.

// obstacle: scf.parallel (%i) = (%n) to (%n) step (%n) => scf.for %i = %n to %n step %n
// CHECK-LABEL: @iterations_at_the_same_time
// CHECK-NEXT:  memref<128xi8>
func.func @iterations_at_the_same_time(%x: !m, %y: !m, %n: index) {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  scf.parallel (%i) = (%n) to (%n) step (%n) {
    linalg.exp ins(%x : !m) outs(%a : !m)
    %p = memref.load %a[%i] : !m
    linalg.log ins(%x : !m) outs(%b : !m)
    %q = memref.load %b[%i] : !m
    %sum = arith.addf %p, %q : f32
    memref.store %sum, %y[%i] : !m
  }
  return
}

// -----

!m = memref<16xf32>
#same = affine_map<(i) -> (i)>

// Only one of two outputs can take the place of the input.

// obstacle: ins(%b, %c => ins(%b, %x
// obstacle: outs(%b, %c => outs(%b, %x
// CHECK-LABEL: @two_outputs
// CHECK-NEXT:  memref<128xi8>
func.func @two_outputs(%x: !m) {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  %c = memref.alloc() : !m
  linalg.exp ins(%x : !m) outs(%a : !m)
  linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel"]}
      ins(%a : !m) outs(%b, %c : !m, !m) {
  ^bb0(%p: f32, %old_b: f32, %old_c: f32):
    %negated = arith.negf %p : f32
    linalg.yield %p, %negated : f32, f32
  }
  linalg.sub ins(%b, %c : !m, !m) outs(%x : !m)
  return
}

// -----

!m = memref<16xf32>

// A select cannot be copied as a view can, so all the contents of `%a` stay in one place.

// obstacle: copy %either => copy %a
// CHECK-LABEL: @later_contents_through_a_select
// CHECK-NEXT:  memref<128xi8>
func.func @later_contents_through_a_select(%x: !m, %which: i1) {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  %either = arith.select %which, %a, %x : !m  // obstacle
  linalg.exp ins(%x : !m) outs(%a : !m)
  memref.copy %a, %x : !m to !m
  linalg.exp ins(%x : !m) outs(%b : !m)
  memref.copy %b, %x : !m to !m
  linalg.exp ins(%x : !m) outs(%a : !m)
  memref.copy %either, %x : !m to !m
  linalg.exp ins(%x : !m) outs(%a : !m)
  return
}

// -----

!m = memref<16xf32>

// What the outer branch leaves in `%a` is not the contents of the inner one.

// obstacle: ins(%a, %b => ins(%x, %b
// CHECK-LABEL: @left_by_a_branch
// CHECK-NEXT:  memref<128xi8>
// CHECK:       linalg.log {{.*}} outs(%[[LEFT:[^ ]*]] :
// CHECK:       linalg.add ins(%[[LEFT]],
func.func @left_by_a_branch(%x: !m, %which: i1) {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  scf.if %which {
    scf.if %which {
      linalg.exp ins(%x : !m) outs(%a : !m)
      memref.copy %a, %x : !m to !m
    }
    linalg.log ins(%x : !m) outs(%a : !m)
  }
  linalg.exp ins(%x : !m) outs(%b : !m)
  linalg.add ins(%a, %b : !m, !m) outs(%x : !m)
  return
}
