// RUN: xdsl-opt %s -p plan-memory --allow-unregistered-dialect | filecheck %s
// RUN: kernelgen-opt %s --plan-memory --remarks --allow-unregistered-dialect -verify-diagnostics

// CHECK-NOT: memref.view

!m = memref<16xf32>
func.func private @outside(!m)
func.func private @release(%b: !m) {
  memref.dealloc %b : !m
  return
}

func.func @out_of_sight(%x: !m) -> (!m, tensor<16xf32>) {
  %returned = memref.alloc() : !m // expected-remark {{not planned: it is returned at}}
  %passed = memref.alloc() : !m // expected-remark {{it escapes through 'func.call'}}
  func.call @outside(%passed) : (!m) -> ()
  %disguised = memref.alloc() : !m // expected-remark {{it escapes through 'bufferization.to_tensor'}}
  %tensor = bufferization.to_tensor %disguised : !m to tensor<16xf32>
  "my.launch"() ({
    %inside = memref.alloc() : !m // expected-remark {{it is inside 'my.launch'}}
    "my.end"() : () -> ()
  }) : () -> ()
  return %returned, %tensor : !m, tensor<16xf32>
}

func.func @freed(%x: !m, %which: i1) -> i1 {
  %by_a_call = memref.alloc() : !m // expected-remark {{'func.call' at 28:3 may or may not free it}}
  func.call @release(%by_a_call) : (!m) -> ()
  %perhaps = memref.alloc() : !m // expected-remark {{'memref.dealloc' at 31:3 may free it, or a buffer that is in no arena}}
  %either = arith.select %which, %perhaps, %x : !m
  memref.dealloc %either : !m
  %too_soon = memref.alloc() : !m // expected-remark {{it is used after 'memref.dealloc'}}
  memref.dealloc %too_soon : !m
  memref.copy %too_soon, %x : !m to !m
  %compared = memref.alloc() : !m // expected-remark {{looks at its address}}
  %address = memref.extract_aligned_pointer_as_index %compared : !m -> index
  %same = arith.cmpi eq, %address, %address : index
  return %same : i1
}

func.func @passed_on(%x: !m, %n: index) {
  %last:2 = scf.for %i = %n to %n step %n iter_args(%old = %x, %older = %x) -> (!m, !m) {
    %new = memref.alloc() : !m // expected-remark {{'scf.for' at 42:13 may keep it for more than one iteration}}
    linalg.exp ins(%older : !m) outs(%new : !m)
    scf.yield %new, %old : !m, !m
  }
  %later = memref.alloc() : !m // expected-remark {{no other buffer}}
  cf.br ^next
^next:
  memref.copy %later, %x : !m to !m
  return
}

func.func @no_view_fits() {
  %strided = memref.alloc() : memref<4xf32, strided<[2]>> // expected-remark {{it has a layout}}
  %scalable = memref.alloc() : memref<vector<[4]xf32>> // expected-remark {{size of its elements is not known}}
  %vast = memref.alloc() : memref<4611686018427387904xf32> // expected-remark {{larger than any memory}}
  %marked = memref.alloc() {my.bank = 2} : !m // expected-remark {{its attribute 'my.bank' would be lost}}
  %alone = memref.alloc() : !m // expected-remark {{no other buffer could share its memory}}
  return
}

func.func private @hungry(%x: !m) {
  %t = memref.alloc() {my.note} : !m // expected-remark {{would be lost}}
  memref.copy %x, %t : !m to !m
  memref.dealloc %t : !m
  return
}

func.func @held_during_a_call(%x: !m) {
  %a = memref.alloc() : !m // expected-remark {{raise the peak}}
  memref.copy %x, %a : !m to !m
  memref.dealloc %a : !m
  func.call @hungry(%x) : (!m) -> ()
  %b = memref.alloc() : !m // expected-remark {{raise the peak}}
  memref.copy %x, %b : !m to !m
  memref.dealloc %b : !m
  return
}
