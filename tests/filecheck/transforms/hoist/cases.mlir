// Programs that the C++ pass gets wrong or leaves alone, in IREE's early spelling.
// RUN: kernelgen-opt %s --allow-unregistered-dialect -p iree-flow-hoist-unstreamable-ops | filecheck %s

// A pure loop that may never end.
// EXPECTED: stays below the effect.
// C++: hoisted, so the effect may never happen.
// CHECK-LABEL: @loop_above_effect
// CHECK-NEXT: "my.effect"
// CHECK-NEXT: scf.while
func.func @loop_above_effect(%p: i1) {
  "my.effect"() : () -> ()
  "scf.while"() ({
    "scf.condition"(%p) : (i1) -> ()
  }, {
    "scf.yield"() : () -> ()
  }) : () -> ()
  "func.return"() : () -> ()
}

// EXPECTED: %c moves above %d0 in the nested block.
// C++: only visits the function's own blocks.
// CHECK-LABEL: @nested_block
// CHECK-NEXT: scf.if
// CHECK-NEXT: arith.constant
// CHECK-NEXT: "flow.dispatch"
// CHECK-NEXT: "flow.dispatch"
// CHECK-NEXT: "my.effect"
func.func @nested_block(%p: i1) {
  "scf.if"(%p) ({
    %d0 = "flow.dispatch"() {entry_point = @e::@e} : () -> tensor<i32>
    %c = "arith.constant"() <{value = 1 : i32}> : () -> i32
    %d1 = "flow.dispatch"() {entry_point = @e::@e} : () -> tensor<i32>
    "my.effect"(%d0, %d1) : (tensor<i32>, tensor<i32>) -> ()
    "scf.yield"() : () -> ()
  }, {
  }) : (i1) -> ()
  "func.return"() : () -> ()
}

// EXPECTED: c1 c2 c3 d, and a second run changes nothing.
// C++: reverses the constants on every run.
// CHECK-LABEL: @order_reversal
// CHECK-NEXT: constant 1
// CHECK-NEXT: constant 2
// CHECK-NEXT: constant 3
// CHECK-NEXT: "flow.dispatch"
func.func @order_reversal() -> (tensor<i32>) {
  %c1 = "arith.constant"() <{value = 1 : i32}> : () -> i32
  %d = "flow.dispatch"() {entry_point = @e::@e} : () -> tensor<i32>
  %c2 = "arith.constant"() <{value = 2 : i32}> : () -> i32
  %c3 = "arith.constant"() <{value = 3 : i32}> : () -> i32
  "func.return"(%d) : (tensor<i32>) -> ()
}

// A pure scf.if captures %d.
// EXPECTED: stays below %d.
// C++: hoists it above %d; invalid IR.
// CHECK-LABEL: @region_capture
// CHECK-NEXT: "flow.dispatch"
// CHECK-NEXT: scf.if
func.func @region_capture(%p: i1, %a: tensor<i32>) -> (tensor<i32>) {
  %d = "flow.dispatch"(%a) {entry_point = @e::@e} : (tensor<i32>) -> tensor<i32>
  %r = "scf.if"(%p) ({
    "scf.yield"(%d) : (tensor<i32>) -> ()
  }, {
    "scf.yield"(%a) : (tensor<i32>) -> ()
  }) : (i1) -> tensor<i32>
  "func.return"(%r) : (tensor<i32>) -> ()
}

// One run of dispatches.
// EXPECTED: unchanged.
// C++: puts both loads inside it, making three runs.
// CHECK-LABEL: @splits_stream
// CHECK-NEXT: "flow.dispatch"
// CHECK-NEXT: "flow.dispatch"
// CHECK-NEXT: "flow.dispatch"
// CHECK-NEXT: "flow.tensor.load"(%0)
// CHECK-NEXT: "flow.tensor.load"(%1)
func.func @splits_stream(%a: tensor<i32>) -> (tensor<i32>) {
  %d0 = "flow.dispatch"(%a) {entry_point = @e::@e} : (tensor<i32>) -> tensor<i32>
  %d1 = "flow.dispatch"(%d0) {entry_point = @e::@e} : (tensor<i32>) -> tensor<i32>
  %d2 = "flow.dispatch"(%d1) {entry_point = @e::@e} : (tensor<i32>) -> tensor<i32>
  %l0 = "flow.tensor.load"(%d0) : (tensor<i32>) -> i32
  %l1 = "flow.tensor.load"(%d1) : (tensor<i32>) -> i32
  "func.return"(%d2) : (tensor<i32>) -> ()
}

// EXPECTED: the division stays below the assert.
// C++: divides first.
// CHECK-LABEL: @trap_above_guard
// CHECK-NEXT: cf.assert
// CHECK-NEXT: arith.divsi
func.func @trap_above_guard(%x: i32, %y: i32, %nonzero: i1) -> (i32) {
  "cf.assert"(%nonzero) <{msg = "y is 0"}> : (i1) -> ()
  %q = "arith.divsi"(%x, %y) : (i32, i32) -> i32
  "func.return"(%q) : (i32) -> ()
}
