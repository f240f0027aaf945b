// RUN: kernelgen-opt %s -p tfl-reduce-while --split-input-file --allow-unregistered-dialect | filecheck %s
// RUN: xdsl-opt %s -p tfl-reduce-while --split-input-file --allow-unregistered-dialect | kernelgen-opt --split-input-file --allow-unregistered-dialect | filecheck %s

// Programs on which the C++ pass goes wrong or gives up.

// The body captures function argument 2, which is not loop value 2.
// CHECK-LABEL: func @captured_arg_confused
// CHECK: %[[R:.*]]:2 = "tfl.while"
// CHECK: tfl.add %{{.*}}, %arg2
// CHECK: }) : (tensor<i32>, tensor<i32>) ->
// CHECK: return %[[R]]#1
func.func @captured_arg_confused(%a0: tensor<i32>, %a1: tensor<i32>, %a2: tensor<i32>) -> (tensor<i32>) {
  %z = "tfl.pseudo_const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tfl.pseudo_const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %r:3 = "tfl.while"(%z, %z, %z) ({
  ^bb0(%oc0: tensor<i32>, %oc1: tensor<i32>, %oc2: tensor<i32>):
    %on = "tfl.pseudo_const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    %olt = "tfl.less"(%oc0, %on) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%olt) : (tensor<i1>) -> ()
  }, {
  ^bb0(%ob0: tensor<i32>, %ob1: tensor<i32>, %ob2: tensor<i32>):
    %i = "tfl.add"(%ob0, %one) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %s = "tfl.add"(%ob1, %a2) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tfl.yield"(%i, %s, %ob2) : (tensor<i32>, tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<i32>)
  "func.return"(%r#1) : (tensor<i32>) -> ()
}

// -----

// The body captures an argument whose number is beyond the loop's values.
// CHECK-LABEL: func @captured_arg_oob
// CHECK: %[[R:.*]]:2 = "tfl.while"
// CHECK: tfl.add %{{.*}}, %arg69
// CHECK: }) : (tensor<i32>, tensor<i32>) ->
// CHECK: return %[[R]]#1
func.func @captured_arg_oob(%a0: tensor<i32>, %a1: tensor<i32>, %a2: tensor<i32>, %a3: tensor<i32>, %a4: tensor<i32>, %a5: tensor<i32>, %a6: tensor<i32>, %a7: tensor<i32>, %a8: tensor<i32>, %a9: tensor<i32>, %a10: tensor<i32>, %a11: tensor<i32>, %a12: tensor<i32>, %a13: tensor<i32>, %a14: tensor<i32>, %a15: tensor<i32>, %a16: tensor<i32>, %a17: tensor<i32>, %a18: tensor<i32>, %a19: tensor<i32>, %a20: tensor<i32>, %a21: tensor<i32>, %a22: tensor<i32>, %a23: tensor<i32>, %a24: tensor<i32>, %a25: tensor<i32>, %a26: tensor<i32>, %a27: tensor<i32>, %a28: tensor<i32>, %a29: tensor<i32>, %a30: tensor<i32>, %a31: tensor<i32>, %a32: tensor<i32>, %a33: tensor<i32>, %a34: tensor<i32>, %a35: tensor<i32>, %a36: tensor<i32>, %a37: tensor<i32>, %a38: tensor<i32>, %a39: tensor<i32>, %a40: tensor<i32>, %a41: tensor<i32>, %a42: tensor<i32>, %a43: tensor<i32>, %a44: tensor<i32>, %a45: tensor<i32>, %a46: tensor<i32>, %a47: tensor<i32>, %a48: tensor<i32>, %a49: tensor<i32>, %a50: tensor<i32>, %a51: tensor<i32>, %a52: tensor<i32>, %a53: tensor<i32>, %a54: tensor<i32>, %a55: tensor<i32>, %a56: tensor<i32>, %a57: tensor<i32>, %a58: tensor<i32>, %a59: tensor<i32>, %a60: tensor<i32>, %a61: tensor<i32>, %a62: tensor<i32>, %a63: tensor<i32>, %a64: tensor<i32>, %a65: tensor<i32>, %a66: tensor<i32>, %a67: tensor<i32>, %a68: tensor<i32>, %a69: tensor<i32>) -> (tensor<i32>) {
  %z = "tfl.pseudo_const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tfl.pseudo_const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %r:3 = "tfl.while"(%z, %z, %z) ({
  ^bb0(%oc0: tensor<i32>, %oc1: tensor<i32>, %oc2: tensor<i32>):
    %on = "tfl.pseudo_const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    %olt = "tfl.less"(%oc0, %on) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%olt) : (tensor<i1>) -> ()
  }, {
  ^bb0(%ob0: tensor<i32>, %ob1: tensor<i32>, %ob2: tensor<i32>):
    %i = "tfl.add"(%ob0, %one) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %s = "tfl.add"(%ob1, %a69) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tfl.yield"(%i, %s, %ob2) : (tensor<i32>, tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<i32>)
  "func.return"(%r#1) : (tensor<i32>) -> ()
}

// -----

// A captured value that is not a constant blocks nothing.
// CHECK-LABEL: func @captured_value_blocks_all
// CHECK: %[[STEP:.*]] = tfl.add %arg0
// CHECK: "tfl.while"
// CHECK: tfl.add %{{.*}}, %[[STEP]]
// CHECK: }) : (tensor<i32>) ->
func.func @captured_value_blocks_all(%a0: tensor<i32>) -> (tensor<i32>) {
  %z = "tfl.pseudo_const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tfl.pseudo_const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %step = "tfl.add"(%a0, %one) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %r:2 = "tfl.while"(%z, %z) ({
  ^bb0(%oc0: tensor<i32>, %oc1: tensor<i32>):
    %on = "tfl.pseudo_const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    %olt = "tfl.less"(%oc0, %on) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%olt) : (tensor<i1>) -> ()
  }, {
  ^bb0(%ob0: tensor<i32>, %ob1: tensor<i32>):
    %i = "tfl.add"(%ob0, %step) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tfl.yield"(%i, %ob1) : (tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  "func.return"(%r#0) : (tensor<i32>) -> ()
}

// -----

// A counted loop with no used result goes.
// CHECK-LABEL: func @dead_counted_loop
// CHECK-NOT: "tfl.while"
// CHECK: return %0
func.func @dead_counted_loop() -> (tensor<i32>) {
  %z = "tfl.pseudo_const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tfl.pseudo_const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %r:2 = "tfl.while"(%z, %z) ({
  ^bb0(%oc0: tensor<i32>, %oc1: tensor<i32>):
    %on = "tfl.pseudo_const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    %olt = "tfl.less"(%oc0, %on) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%olt) : (tensor<i1>) -> ()
  }, {
  ^bb0(%ob0: tensor<i32>, %ob1: tensor<i32>):
    %i = "tfl.add"(%ob0, %one) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tfl.yield"(%i, %ob1) : (tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  "func.return"(%z) : (tensor<i32>) -> ()
}

// -----

// A dead value goes from the inner loop that it passes through.
// CHECK-LABEL: func @dead_through_inner
// CHECK: "tfl.while"
// CHECK: "tfl.while"
// CHECK: }) : (tensor<i32>) ->
// CHECK: }) : (tensor<i32>) ->
func.func @dead_through_inner() -> (tensor<i32>) {
  %z = "tfl.pseudo_const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tfl.pseudo_const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %r:2 = "tfl.while"(%z, %z) ({
  ^bb0(%oc0: tensor<i32>, %oc1: tensor<i32>):
    %on = "tfl.pseudo_const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    %olt = "tfl.less"(%oc0, %on) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%olt) : (tensor<i1>) -> ()
  }, {
  ^bb0(%ob0: tensor<i32>, %ob1: tensor<i32>):
    %w:2 = "tfl.while"(%ob0, %ob1) ({
    ^bb0(%nc0: tensor<i32>, %nc1: tensor<i32>):
      %nn = "tfl.pseudo_const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
      %nlt = "tfl.less"(%nc0, %nn) : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "tfl.yield"(%nlt) : (tensor<i1>) -> ()
    }, {
    ^bb0(%nb0: tensor<i32>, %nb1: tensor<i32>):
      %j = "tfl.add"(%nb0, %one) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
      "tfl.yield"(%j, %nb1) : (tensor<i32>, tensor<i32>) -> ()
    }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    "tfl.yield"(%w#0, %w#1) : (tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  "func.return"(%r#0) : (tensor<i32>) -> ()
}

// -----

// Only a dead op in the condition uses value 1.
// CHECK-LABEL: func @dead_use_in_cond
// CHECK: "tfl.while"
// CHECK-NOT: tfl.add
// CHECK: tfl.less
// CHECK: }) : (tensor<i32>) ->
func.func @dead_use_in_cond() -> (tensor<i32>) {
  %z = "tfl.pseudo_const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tfl.pseudo_const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %r:2 = "tfl.while"(%z, %z) ({
  ^bb0(%oc0: tensor<i32>, %oc1: tensor<i32>):
    %d = "tfl.add"(%oc1, %oc1) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %on = "tfl.pseudo_const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    %olt = "tfl.less"(%oc0, %on) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%olt) : (tensor<i1>) -> ()
  }, {
  ^bb0(%ob0: tensor<i32>, %ob1: tensor<i32>):
    %i = "tfl.add"(%ob0, %one) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tfl.yield"(%i, %ob1) : (tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  "func.return"(%r#0) : (tensor<i32>) -> ()
}

// -----

// A loop without effects is assumed to end.
// CHECK-LABEL: func @infinite_loop_erased
// CHECK-NOT: "tfl.while"
// CHECK: return %0
func.func @infinite_loop_erased() -> (tensor<i32>) {
  %z = "tfl.pseudo_const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tfl.pseudo_const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %r:1 = "tfl.while"(%z) ({
  ^bb0(%oc0: tensor<i32>):
    %t = "tfl.pseudo_const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
    "tfl.yield"(%t) : (tensor<i1>) -> ()
  }, {
  ^bb0(%ob0: tensor<i32>):
    "tfl.yield"(%ob0) : (tensor<i32>) -> ()
  }) : (tensor<i32>) -> (tensor<i32>)
  "func.return"(%z) : (tensor<i32>) -> ()
}

// -----

// The inner loop captures value 2 of the outer one, so that stays.
// CHECK-LABEL: func @nested_capture
// CHECK: :3 = "tfl.while"
// CHECK: ^bb0
// CHECK: ^bb0(%{{.*}}, %{{.*}}, %[[STEP:.*]]: tensor<i32>):
// CHECK: :2 = "tfl.while"
// CHECK: tfl.add %{{.*}}, %[[STEP]]
// CHECK: }) : (tensor<i32>, tensor<i32>) ->
// CHECK: }) : (tensor<i32>, tensor<i32>, tensor<i32>) ->
func.func @nested_capture() -> (tensor<i32>) {
  %z = "tfl.pseudo_const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tfl.pseudo_const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %r:3 = "tfl.while"(%z, %z, %one) ({
  ^bb0(%oc0: tensor<i32>, %oc1: tensor<i32>, %oc2: tensor<i32>):
    %on = "tfl.pseudo_const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    %olt = "tfl.less"(%oc0, %on) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%olt) : (tensor<i1>) -> ()
  }, {
  ^bb0(%ob0: tensor<i32>, %ob1: tensor<i32>, %ob2: tensor<i32>):
    %i = "tfl.add"(%ob0, %one) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %w:2 = "tfl.while"(%z, %ob1) ({
    ^bb0(%nc0: tensor<i32>, %nc1: tensor<i32>):
      %nn = "tfl.pseudo_const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
      %nlt = "tfl.less"(%nc0, %nn) : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "tfl.yield"(%nlt) : (tensor<i1>) -> ()
    }, {
    ^bb0(%nb0: tensor<i32>, %nb1: tensor<i32>):
      %j = "tfl.add"(%nb0, %one) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
      %s = "tfl.add"(%nb1, %ob2) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
      "tfl.yield"(%j, %s) : (tensor<i32>, tensor<i32>) -> ()
    }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    %step = "tfl.neg"(%ob2) : (tensor<i32>) -> tensor<i32>
    "tfl.yield"(%i, %w#1, %step) : (tensor<i32>, tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<i32>)
  "func.return"(%r#1) : (tensor<i32>) -> ()
}

// -----

// An effect in an inner loop keeps what it needs in both.
// CHECK-LABEL: func @nested_effect_ok
// CHECK: :2 = "tfl.while"
// CHECK: "tfl.while"
// CHECK: "my.effect"
// CHECK: }) : (tensor<i32>) ->
// CHECK: }) : (tensor<i32>, tensor<i32>) ->
func.func @nested_effect_ok() -> (tensor<i32>) {
  %z = "tfl.pseudo_const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tfl.pseudo_const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %r:2 = "tfl.while"(%z, %z) ({
  ^bb0(%oc0: tensor<i32>, %oc1: tensor<i32>):
    %on = "tfl.pseudo_const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    %olt = "tfl.less"(%oc0, %on) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%olt) : (tensor<i1>) -> ()
  }, {
  ^bb0(%ob0: tensor<i32>, %ob1: tensor<i32>):
    %i = "tfl.add"(%ob0, %one) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %w:1 = "tfl.while"(%ob1) ({
    ^bb0(%nc0: tensor<i32>):
      %nn = "tfl.pseudo_const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
      %nlt = "tfl.less"(%nc0, %nn) : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "tfl.yield"(%nlt) : (tensor<i1>) -> ()
    }, {
    ^bb0(%nb0: tensor<i32>):
      "my.effect"(%nb0) : (tensor<i32>) -> ()
      %j = "tfl.add"(%nb0, %one) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
      "tfl.yield"(%j) : (tensor<i32>) -> ()
    }) : (tensor<i32>) -> (tensor<i32>)
    "tfl.yield"(%i, %w#0) : (tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  "func.return"(%r#0) : (tensor<i32>) -> ()
}

// -----

// The functions are public, so the loop gets copies of them.
// CHECK-LABEL: func @cond(%arg0: tensor<i32>, %arg1: tensor<i32>)
// CHECK: func @body(%arg0: tensor<i32>, %arg1: tensor<i32>) -> (tensor<i32>, tensor<i32>)
// CHECK: func @outlined
// CHECK: call @cond_1(%{{[a-z0-9]+}})
// CHECK: call @body_1(%{{[a-z0-9]+}})
// CHECK-DAG: func private @cond_1(%arg0: tensor<i32>) -> tensor<i1>
// CHECK-DAG: func private @body_1(%arg0: tensor<i32>) -> tensor<i32>
func.func @cond(%a0: tensor<i32>, %a1: tensor<i32>) -> (tensor<i1>) {
  %n = "tfl.pseudo_const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
  %l = "tfl.less"(%a0, %n) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  "func.return"(%l) : (tensor<i1>) -> ()
}
func.func @body(%a0: tensor<i32>, %a1: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
  %z = "tfl.pseudo_const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tfl.pseudo_const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %i = "tfl.add"(%a0, %one) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %d = "tfl.add"(%a1, %a1) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
  "func.return"(%i, %d) : (tensor<i32>, tensor<i32>) -> ()
}
func.func @outlined() -> (tensor<i32>) {
  %z = "tfl.pseudo_const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tfl.pseudo_const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %r:2 = "tfl.while"(%z, %z) ({
  ^bb0(%oc0: tensor<i32>, %oc1: tensor<i32>):
    %l = "func.call"(%oc0, %oc1) <{callee = @cond}> : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%l) : (tensor<i1>) -> ()
  }, {
  ^bb0(%ob0: tensor<i32>, %ob1: tensor<i32>):
    %y:2 = "func.call"(%ob0, %ob1) <{callee = @body}> : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
    "tfl.yield"(%y#0, %y#1) : (tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  "func.return"(%r#0) : (tensor<i32>) -> ()
}

// -----

// Value 1 of the first loop only feeds a dead value of the second.
// CHECK-LABEL: func @sequence_needs_two_runs
// CHECK: %[[FIRST:[0-9]+]] = "tfl.while"
// CHECK: }) : (tensor<i32>) ->
// CHECK: "tfl.while"(%[[FIRST]])
// CHECK: }) : (tensor<i32>) ->
func.func @sequence_needs_two_runs() -> (tensor<i32>) {
  %z = "tfl.pseudo_const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tfl.pseudo_const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %r:2 = "tfl.while"(%z, %z) ({
  ^bb0(%oc0: tensor<i32>, %oc1: tensor<i32>):
    %on = "tfl.pseudo_const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    %olt = "tfl.less"(%oc0, %on) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%olt) : (tensor<i1>) -> ()
  }, {
  ^bb0(%ob0: tensor<i32>, %ob1: tensor<i32>):
    %i = "tfl.add"(%ob0, %one) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tfl.yield"(%i, %ob1) : (tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  %q:2 = "tfl.while"(%r#0, %r#1) ({
  ^bb0(%pc0: tensor<i32>, %pc1: tensor<i32>):
    %pn = "tfl.pseudo_const"() {value = dense<6> : tensor<i32>} : () -> tensor<i32>
    %plt = "tfl.less"(%pc0, %pn) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%plt) : (tensor<i1>) -> ()
  }, {
  ^bb0(%pb0: tensor<i32>, %pb1: tensor<i32>):
    %j = "tfl.add"(%pb0, %one) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tfl.yield"(%j, %pb1) : (tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  "func.return"(%q#0) : (tensor<i32>) -> ()
}

// -----

// An effect keeps only the value that it uses.
// CHECK-LABEL: func @side_effect_blocks_all
// CHECK: "tfl.while"
// CHECK: %[[NEXT:.*]] = tfl.add
// CHECK: "my.effect"(%[[NEXT]])
// CHECK: }) : (tensor<i32>) ->
func.func @side_effect_blocks_all() -> (tensor<i32>) {
  %z = "tfl.pseudo_const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tfl.pseudo_const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %r:2 = "tfl.while"(%z, %z) ({
  ^bb0(%oc0: tensor<i32>, %oc1: tensor<i32>):
    %on = "tfl.pseudo_const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    %olt = "tfl.less"(%oc0, %on) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%olt) : (tensor<i1>) -> ()
  }, {
  ^bb0(%ob0: tensor<i32>, %ob1: tensor<i32>):
    %i = "tfl.add"(%ob0, %one) {fused_activation_function = "NONE"} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "my.effect"(%i) : (tensor<i32>) -> ()
    "tfl.yield"(%i, %ob1) : (tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  "func.return"(%r#0) : (tensor<i32>) -> ()
}
