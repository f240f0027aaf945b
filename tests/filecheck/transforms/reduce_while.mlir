// RUN: kernelgen-opt %s -p tfl-reduce-while --split-input-file | filecheck %s
// RUN: kernelgen-opt %s -p 'tfl-reduce-while{remarks=true}' --split-input-file 2>&1 >/dev/null | filecheck %s --check-prefix=REMARK

// An outlined loop stays outlined. The condition takes a value that only the body uses.

!t = tensor<i32>
!b = tensor<i1>
func.func private @cond(%i: !t, %a: !t, %b: !t) -> !b {
  %three = arith.constant dense<3> : !t
  %go = tfl.less(%i, %three) : (!t, !t) -> !b
  return %go : !b
}
func.func private @body(%i: !t, %a: !t, %b: !t) -> (!t, !t, !t) {
  %next = "tfl.square"(%i) : (!t) -> !t
  %a2 = tfl.pow %a, %i : !t
  %b2 = tfl.floor_div %b, %i : !t
  return %next, %a2, %b2 : !t, !t, !t
}
func.func @main(%x: !t) -> !t {
  %r:3 = "tfl.while"(%x, %x, %x) ({
  ^bb0(%a0: !t, %a1: !t, %a2: !t):
    %go = func.call @cond(%a0, %a1, %a2) : (!t, !t, !t) -> !b
    "tfl.yield"(%go) : (!b) -> ()
  }, {
  ^bb0(%a0: !t, %a1: !t, %a2: !t):
    %n:3 = func.call @body(%a0, %a1, %a2) : (!t, !t, !t) -> (!t, !t, !t)
    "tfl.yield"(%n#0, %n#1, %n#2) : (!t, !t, !t) -> ()
  }) : (!t, !t, !t) -> (!t, !t, !t)
  return %r#1 : !t
}

// CHECK: module {
// CHECK: func private @cond(%arg0: tensor<i32>, %arg1: tensor<i32>) -> tensor<i1> {
// CHECK: func private @body(%arg0: tensor<i32>, %arg1: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
// CHECK-NEXT: "tfl.square"
// CHECK-NEXT: tfl.pow
// CHECK-NEXT: return
// CHECK: %[[R:.*]]:2 = "tfl.while"(%arg0, %arg0)
// CHECK: call @cond(%arg1, %arg2)
// CHECK: %[[N:.*]]:2 = func.call @body(%arg1, %arg2)
// CHECK-NEXT: "tfl.yield"(%[[N]]#0, %[[N]]#1)
// CHECK: return %[[R]]#1
// REMARK: :20:10: remark: loop reduced from 3 values to 2: dropped #2; kept #0 for the loop condition at 23:5; #1 for what @main returns at 29:3
// REMARK-NEXT: 1 loop values dropped, 0 loops removed, 1 ops removed, 0 functions removed, 0 functions cloned

// -----

// Two loops need different parts of one body, so it is copied.

!t = tensor<i32>
!b = tensor<i1>
func.func private @cond(%i: !t, %a: !t, %b: !t) -> !b {
  %three = arith.constant dense<3> : !t
  %go = tfl.less(%i, %three) : (!t, !t) -> !b
  return %go : !b
}
func.func private @body(%i: !t, %a: !t, %b: !t) -> (!t, !t, !t) {
  %next = "tfl.square"(%i) : (!t) -> !t
  %a2 = tfl.pow %a, %i : !t
  %b2 = tfl.floor_div %b, %i : !t
  return %next, %a2, %b2 : !t, !t, !t
}
func.func @left(%x: !t) -> !t {
  %r:3 = "tfl.while"(%x, %x, %x) ({
  ^bb0(%a0: !t, %a1: !t, %a2: !t):
    %go = func.call @cond(%a0, %a1, %a2) : (!t, !t, !t) -> !b
    "tfl.yield"(%go) : (!b) -> ()
  }, {
  ^bb0(%a0: !t, %a1: !t, %a2: !t):
    %n:3 = func.call @body(%a0, %a1, %a2) : (!t, !t, !t) -> (!t, !t, !t)
    "tfl.yield"(%n#0, %n#1, %n#2) : (!t, !t, !t) -> ()
  }) : (!t, !t, !t) -> (!t, !t, !t)
  return %r#1 : !t
}
func.func @right(%x: !t) -> !t {
  %r:3 = "tfl.while"(%x, %x, %x) ({
  ^bb0(%a0: !t, %a1: !t, %a2: !t):
    %go = func.call @cond(%a0, %a1, %a2) : (!t, !t, !t) -> !b
    "tfl.yield"(%go) : (!b) -> ()
  }, {
  ^bb0(%a0: !t, %a1: !t, %a2: !t):
    %n:3 = func.call @body(%a0, %a1, %a2) : (!t, !t, !t) -> (!t, !t, !t)
    "tfl.yield"(%n#0, %n#1, %n#2) : (!t, !t, !t) -> ()
  }) : (!t, !t, !t) -> (!t, !t, !t)
  return %r#2 : !t
}

// CHECK: module {
// CHECK: func private @cond(
// CHECK: func private @body(
// CHECK-NEXT: "tfl.square"
// CHECK-NEXT: tfl.pow
// CHECK-NEXT: return
// CHECK: func @left
// CHECK: call @cond(
// CHECK: call @body(
// CHECK: func @right
// CHECK: call @cond_1(
// CHECK: call @body_1(
// CHECK: func private @body_1(%arg0: tensor<i32>, %arg1: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
// CHECK-NEXT: "tfl.square"
// CHECK-NEXT: tfl.floor_div
// CHECK-NEXT: return
// REMARK: dropped #2;
// REMARK-NEXT: dropped #1;
// REMARK-NEXT: 2 functions cloned

// -----

// A dead loop goes with its functions, and with what only fed it or only used it.
// Other dead code of an entry function stays, and so do its constants.

!t = tensor<i32>
!b = tensor<i1>
func.func private @cond(%i: !t, %a: !t, %b: !t) -> !b {
  %three = arith.constant dense<3> : !t
  %go = tfl.less(%i, %three) : (!t, !t) -> !b
  return %go : !b
}
func.func private @body(%i: !t, %a: !t, %b: !t) -> (!t, !t, !t) {
  %next = "tfl.square"(%i) : (!t) -> !t
  %a2 = tfl.pow %a, %i : !t
  %b2 = tfl.floor_div %b, %i : !t
  return %next, %a2, %b2 : !t, !t, !t
}
func.func @dead_loop(%x: !t) -> !t {
  %one = arith.constant dense<1> : !t
  %fed = "tfl.neg"(%one) : (!t) -> !t
  %abs = "tfl.abs"(%x) : (!t) -> !t
  %r:3 = "tfl.while"(%x, %fed, %abs) ({
  ^bb0(%a0: !t, %a1: !t, %a2: !t):
    %go = func.call @cond(%a0, %a1, %a2) : (!t, !t, !t) -> !b
    "tfl.yield"(%go) : (!b) -> ()
  }, {
  ^bb0(%a0: !t, %a1: !t, %a2: !t):
    %n:3 = func.call @body(%a0, %a1, %a2) : (!t, !t, !t) -> (!t, !t, !t)
    "tfl.yield"(%n#0, %n#1, %n#2) : (!t, !t, !t) -> ()
  }) : (!t, !t, !t) -> (!t, !t, !t)
  %used = "tfl.neg"(%r#1) : (!t) -> !t
  %again = "tfl.neg"(%used) : (!t) -> !t
  %unrelated = "tfl.sign"(%abs) : (!t) -> !t
  return %x : !t
}

// CHECK: module {
// CHECK-NOT: func private
// CHECK: func @dead_loop
// CHECK-NEXT: arith.constant
// CHECK-NEXT: %[[ABS:.*]] = "tfl.abs"
// CHECK-NEXT: "tfl.sign"(%[[ABS]])
// CHECK-NEXT: return
// REMARK: loop of 3 values removed: it has no effects, and nothing needs its results
// REMARK-NEXT: 2 functions removed

// -----

// The branches of tf.If keep one signature, with what either of them needs.

!t = tensor<i32>
!b = tensor<i1>
func.func private @then(%i: !t, %a: !t, %b: !t) -> (!t, !t) {
  %abs = "tfl.abs"(%i) : (!t) -> !t
  return %b, %abs : !t, !t
}
func.func private @else(%i: !t, %a: !t, %b: !t) -> (!t, !t) {
  return %b, %a : !t, !t
}
func.func private @cond(%i: !t, %a: !t, %b: !t) -> !b {
  %three = arith.constant dense<3> : !t
  %go = tfl.less(%i, %three) : (!t, !t) -> !b
  return %go : !b
}
func.func private @body(%i: !t, %a: !t, %b: !t) -> (!t, !t, !t) {
  %next = "tfl.square"(%i) : (!t) -> !t
  %small = tfl.less(%i, %next) : (!t, !t) -> !b
  %if:2 = "tf.If"(%small, %i, %a, %b) <{else_branch = @else, is_stateless = false, then_branch = @then}> {Tin = [i32, i32, i32], _output_shapes = [#tf_type.shape<*>, #tf_type.shape<>]} : (!b, !t, !t, !t) -> (!t, !t)
  %a2 = "tfl.neg"(%if#1) : (!t) -> !t
  %b2 = "tfl.neg"(%if#0) : (!t) -> !t
  return %next, %a2, %b2 : !t, !t, !t
}
func.func @main(%x: !t) -> !t {
  %r:3 = "tfl.while"(%x, %x, %x) ({
  ^bb0(%a0: !t, %a1: !t, %a2: !t):
    %go = func.call @cond(%a0, %a1, %a2) : (!t, !t, !t) -> !b
    "tfl.yield"(%go) : (!b) -> ()
  }, {
  ^bb0(%a0: !t, %a1: !t, %a2: !t):
    %n:3 = func.call @body(%a0, %a1, %a2) : (!t, !t, !t) -> (!t, !t, !t)
    "tfl.yield"(%n#0, %n#1, %n#2) : (!t, !t, !t) -> ()
  }) : (!t, !t, !t) -> (!t, !t, !t)
  return %r#1 : !t
}

// CHECK: module {
// CHECK: func private @then(%arg0: tensor<i32>, %arg1: tensor<i32>) -> tensor<i32> {
// CHECK-NEXT: "tfl.abs"(%arg0)
// CHECK: func private @else(%arg0: tensor<i32>, %arg1: tensor<i32>) -> tensor<i32> {
// CHECK-NEXT: return %arg1
// CHECK: func private @body(%arg0: tensor<i32>, %arg1: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
// CHECK: "tf.If"(%{{.*}}, %arg0, %arg1) {{.*}} {Tin = [i32, i32], _output_shapes = [#tf_type.shape<>]}
// CHECK: :2 = "tfl.while"

// -----

// An outlined tfl.if stays outlined: its two calls keep the same operands.

!t = tensor<i32>
!b = tensor<i1>
func.func private @first(%i: !t, %a: !t, %b: !t) -> !t {
  return %i : !t
}
func.func private @second(%i: !t, %a: !t, %b: !t) -> !t {
  return %a : !t
}
func.func private @cond(%i: !t, %a: !t, %b: !t) -> !b {
  %three = arith.constant dense<3> : !t
  %go = tfl.less(%i, %three) : (!t, !t) -> !b
  return %go : !b
}
func.func private @body(%i: !t, %a: !t, %b: !t) -> (!t, !t, !t) {
  %next = "tfl.square"(%i) : (!t) -> !t
  %small = tfl.less(%i, %next) : (!t, !t) -> !b
  %a2 = "tfl.if"(%small) ({
    %v = func.call @first(%i, %a, %b) : (!t, !t, !t) -> !t
    "tfl.yield"(%v) : (!t) -> ()
  }, {
    %v = func.call @second(%i, %a, %b) : (!t, !t, !t) -> !t
    "tfl.yield"(%v) : (!t) -> ()
  }) : (!b) -> !t
  %b2 = tfl.floor_div %b, %i : !t
  return %next, %a2, %b2 : !t, !t, !t
}
func.func @main(%x: !t) -> !t {
  %r:3 = "tfl.while"(%x, %x, %x) ({
  ^bb0(%a0: !t, %a1: !t, %a2: !t):
    %go = func.call @cond(%a0, %a1, %a2) : (!t, !t, !t) -> !b
    "tfl.yield"(%go) : (!b) -> ()
  }, {
  ^bb0(%a0: !t, %a1: !t, %a2: !t):
    %n:3 = func.call @body(%a0, %a1, %a2) : (!t, !t, !t) -> (!t, !t, !t)
    "tfl.yield"(%n#0, %n#1, %n#2) : (!t, !t, !t) -> ()
  }) : (!t, !t, !t) -> (!t, !t, !t)
  return %r#1 : !t
}

// CHECK: module {
// CHECK: func private @first(%arg0: tensor<i32>, %arg1: tensor<i32>) -> tensor<i32> {
// CHECK: func private @second(%arg0: tensor<i32>, %arg1: tensor<i32>) -> tensor<i32> {
// CHECK: "tfl.if"
// CHECK-NEXT: call @first(%arg0, %arg1)
// CHECK: call @second(%arg0, %arg1)
// CHECK: :2 = "tfl.while"

// -----

// The caller ignores a result of the function that holds the loop. Attributes follow their ports.

!t = tensor<i32>
!b = tensor<i1>
func.func private @cond(%i: !t, %a: !t, %b: !t) -> !b {
  %three = arith.constant dense<3> : !t
  %go = tfl.less(%i, %three) : (!t, !t) -> !b
  return %go : !b
}
func.func private @body(%i: !t, %a: !t, %b: !t) -> (!t, !t, !t) {
  %next = "tfl.square"(%i) : (!t) -> !t
  %a2 = tfl.pow %a, %i : !t
  %b2 = tfl.floor_div %b, %i : !t
  return %next, %a2, %b2 : !t, !t, !t
}
func.func private @holder(%y: !t {tf.unused}, %x: !t {tf.used}) -> (!t {tf.first}, !t {tf.second}) attributes {tf._input_shapes = [#tf_type.shape<*>, #tf_type.shape<>]} {
  %r:3 = "tfl.while"(%x, %x, %y) ({
  ^bb0(%a0: !t, %a1: !t, %a2: !t):
    %go = func.call @cond(%a0, %a1, %a2) : (!t, !t, !t) -> !b
    "tfl.yield"(%go) : (!b) -> ()
  }, {
  ^bb0(%a0: !t, %a1: !t, %a2: !t):
    %n:3 = func.call @body(%a0, %a1, %a2) : (!t, !t, !t) -> (!t, !t, !t)
    "tfl.yield"(%n#0, %n#1, %n#2) : (!t, !t, !t) -> ()
  }) : (!t, !t, !t) -> (!t, !t, !t)
  return %r#2, %r#1 : !t, !t
}
func.func @main(%x: !t) -> !t {
  %r:2 = call @holder(%x, %x) : (!t, !t) -> (!t, !t)
  return %r#1 : !t
}

// CHECK: module {
// CHECK: func private @holder(%arg0: tensor<i32> {{.}}tf.used}) -> (tensor<i32> {{.}}tf.second}) attributes {tf._input_shapes = [#tf_type.shape<>]}
// CHECK: :2 = "tfl.while"
// CHECK: call @holder(%arg0) : (tensor<i32>) -> tensor<i32>

// -----

// A recursive function loses an argument that it only passes to itself.

!t = tensor<i32>
!b = tensor<i1>
func.func private @down(%n: !t, %idle: !t) -> !t {
  %half = "tfl.sign"(%n) : (!t) -> !t
  %more = tfl.less(%half, %n) : (!t, !t) -> !b
  %r = "tfl.if"(%more) ({
    %v = func.call @down(%half, %idle) : (!t, !t) -> !t
    "tfl.yield"(%v) : (!t) -> ()
  }, {
    "tfl.yield"(%n) : (!t) -> ()
  }) : (!b) -> !t
  return %r : !t
}
func.func private @cond(%i: !t, %a: !t, %b: !t) -> !b {
  %three = arith.constant dense<3> : !t
  %go = tfl.less(%i, %three) : (!t, !t) -> !b
  return %go : !b
}
func.func private @body(%i: !t, %a: !t, %b: !t) -> (!t, !t, !t) {
  %next = "tfl.square"(%i) : (!t) -> !t
  %a2 = func.call @down(%a, %b) : (!t, !t) -> !t
  %b2 = tfl.floor_div %b, %i : !t
  return %next, %a2, %b2 : !t, !t, !t
}
func.func @main(%x: !t) -> !t {
  %r:3 = "tfl.while"(%x, %x, %x) ({
  ^bb0(%a0: !t, %a1: !t, %a2: !t):
    %go = func.call @cond(%a0, %a1, %a2) : (!t, !t, !t) -> !b
    "tfl.yield"(%go) : (!b) -> ()
  }, {
  ^bb0(%a0: !t, %a1: !t, %a2: !t):
    %n:3 = func.call @body(%a0, %a1, %a2) : (!t, !t, !t) -> (!t, !t, !t)
    "tfl.yield"(%n#0, %n#1, %n#2) : (!t, !t, !t) -> ()
  }) : (!t, !t, !t) -> (!t, !t, !t)
  return %r#1 : !t
}

// CHECK: module {
// CHECK: func private @down(%arg0: tensor<i32>) -> tensor<i32> {
// CHECK: call @down(%{{[0-9]+}}) :
// CHECK: :2 = "tfl.while"

// -----

// A copy of an entry function is private, has a free name, and is no entry of the model.

!t = tensor<i32>
!b = tensor<i1>
func.func private @body_1()
func.func private @cond(%i: !t, %a: !t, %b: !t) -> !b {
  %three = arith.constant dense<3> : !t
  %go = tfl.less(%i, %three) : (!t, !t) -> !b
  return %go : !b
}
func.func @body(%i: !t {tf_saved_model.index_path = ["i"]}, %a: !t, %b: !t) -> (!t, !t, !t) attributes {tf.entry_function = {inputs = "i,a,b"}, tf_saved_model.exported_names = ["step"]} {
  %next = "tfl.square"(%i) : (!t) -> !t
  %a2 = tfl.pow %a, %i : !t
  %b2 = tfl.floor_div %b, %i : !t
  return %next, %a2, %b2 : !t, !t, !t
}
func.func @main(%x: !t) -> !t {
  %r:3 = "tfl.while"(%x, %x, %x) ({
  ^bb0(%a0: !t, %a1: !t, %a2: !t):
    %go = func.call @cond(%a0, %a1, %a2) : (!t, !t, !t) -> !b
    "tfl.yield"(%go) : (!b) -> ()
  }, {
  ^bb0(%a0: !t, %a1: !t, %a2: !t):
    %n:3 = func.call @body(%a0, %a1, %a2) : (!t, !t, !t) -> (!t, !t, !t)
    "tfl.yield"(%n#0, %n#1, %n#2) : (!t, !t, !t) -> ()
  }) : (!t, !t, !t) -> (!t, !t, !t)
  return %r#1 : !t
}

// CHECK: module {
// CHECK: func private @body_1()
// CHECK: func @body(
// CHECK-SAME: tf_saved_model.exported_names
// CHECK: tfl.floor_div
// CHECK: call @body_2(
// CHECK: func private @body_2(%arg0: tensor<i32>, %arg1: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
// CHECK-NOT: tfl.floor_div

// -----

// Quantized, resource and variant values go like any other, and a shape may change.

!t = tensor<i32>
!b = tensor<i1>
!one = tensor<1x!quant.uniform<i8:f32, 5.000000e-01>>
!many = tensor<?x!quant.uniform<i8:f32, 5.000000e-01>>
!handle = tensor<!tf_type.resource>
!list = tensor<!tf_type.variant<tensor<i32>>>
func.func @types(%p: !one, %q: !one, %h: !handle, %l: !list, %x: !t, %go: !b) -> !many {
  %r:5 = "tfl.while"(%p, %q, %h, %l, %go) ({
  ^bb0(%a: !many, %b: !many, %c: !handle, %d: !list, %e: !b):
    "tfl.yield"(%e) : (!b) -> ()
  }, {
  ^bb0(%a: !many, %b: !many, %c: !handle, %d: !list, %e: !b):
    %longer = "tfl.concatenation"(%b, %q) {axis = 0 : i32, fused_activation_function = "NONE"} : (!many, !one) -> !many
    %pushed = "tf.TensorListPushBack"(%d, %x) : (!list, !t) -> !list
    %not = "tfl.logical_not"(%e) : (!b) -> !b
    "tfl.yield"(%b, %longer, %c, %pushed, %not) : (!many, !many, !handle, !list, !b) -> ()
  }) : (!one, !one, !handle, !list, !b) -> (!many, !many, !handle, !list, !b)
  return %r#1 : !many
}

// CHECK: module {
// CHECK: func @types
// CHECK: "tfl.while"(%arg1, %arg5)
// CHECK: }) : (tensor<1x!quant.uniform<i8:f32, 5.000000e-01>>, tensor<i1>) -> (tensor<?x!quant.uniform<i8:f32, 5.000000e-01>>, tensor<i1>)
