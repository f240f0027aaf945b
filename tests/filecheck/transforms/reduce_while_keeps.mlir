// RUN: kernelgen-opt %s -p tfl-reduce-while --split-input-file | filecheck %s
// RUN: kernelgen-opt %s -p 'tfl-reduce-while{remarks=true}' --split-input-file 2>&1 >/dev/null | filecheck %s --check-prefix=REMARK

// A variable, and a function with no body, keep what they use and stay in order.

!t = tensor<i32>
!b = tensor<i1>
func.func private @outside(!t) -> !t
func.func private @cond(%i: !t, %a: !t, %b: !t) -> !b {
  %three = arith.constant dense<3> : !t
  %go = tfl.less(%i, %three) : (!t, !t) -> !b
  return %go : !b
}
func.func private @body(%i: !t, %a: !t, %b: !t) -> (!t, !t, !t) {
  %next = "tfl.square"(%i) : (!t) -> !t
  %handle = "tfl.var_handle"() {container = "", shared_name = "v"} : () -> tensor<!tf_type.resource>
  "tfl.assign_variable"(%handle, %a) : (tensor<!tf_type.resource>, !t) -> ()
  %unused = "tfl.read_variable"(%handle) : (tensor<!tf_type.resource>) -> !t
  %ignored = func.call @outside(%b) : (!t) -> !t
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
  return %x : !t
}

// CHECK: module {
// CHECK: func private @outside
// CHECK: func private @body
// CHECK: "tfl.var_handle"
// CHECK-NEXT: "tfl.assign_variable"
// CHECK-NEXT: "tfl.read_variable"
// CHECK-NEXT: call @outside
// CHECK: :3 = "tfl.while"
// REMARK: loop of 3 values unchanged: kept #0 for the loop condition at {{[0-9]+}}:5; #1 for the effects of 'tfl.assign_variable' at 17:3; #2 for the effects of 'func.call' at 19:14

// -----

// tf.If has the effects of its branches, whatever is_stateless says.

!t = tensor<i32>
!b = tensor<i1>
func.func private @loud(%v: !t) {
  "tfl.custom"(%v) {custom_code = "Log", custom_option = #tfl<const_bytes : "0x">} : (!t) -> ()
  return
}
func.func private @quiet(%v: !t) {
  return
}
func.func private @cond(%i: !t, %a: !t, %b: !t) -> !b {
  %three = arith.constant dense<3> : !t
  %go = tfl.less(%i, %three) : (!t, !t) -> !b
  return %go : !b
}
func.func private @body(%i: !t, %a: !t, %b: !t) -> (!t, !t, !t) {
  %next = "tfl.square"(%i) : (!t) -> !t
  %yes = arith.constant dense<true> : !b
  "tf.If"(%yes, %b) <{else_branch = @loud, is_stateless = true, then_branch = @quiet}> : (!b, !t) -> ()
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
  return %x : !t
}

// CHECK: module {
// CHECK: func private @loud
// CHECK: "tfl.custom"
// CHECK: "tf.If"
// CHECK: :2 = "tfl.while"
// REMARK: dropped #1; kept #0 for the loop condition at {{[0-9]+}}:5; #2 for the effects of 'tfl.custom'

// -----

// A copy of a body would start a second stream of random numbers, so both loops keep both values.

!t = tensor<i32>
!b = tensor<i1>
func.func private @cond(%i: !t, %a: !t, %b: !t) -> !b {
  %three = arith.constant dense<3> : !t
  %go = tfl.less(%i, %three) : (!t, !t) -> !b
  return %go : !b
}
func.func private @body(%i: !t, %a: !t, %b: !t) -> (!t, !t, !t) {
  %next = "tfl.square"(%i) : (!t) -> !t
  %noise = "tfl.random_uniform"(%i) {seed = 1 : i64, seed2 = 2 : i64} : (!t) -> tensor<f32>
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
// CHECK: func private @cond
// CHECK: func private @body(%arg0: tensor<i32>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<i32>) {
// CHECK: func @left
// CHECK: :3 = "tfl.while"
// CHECK: func @right
// CHECK: :3 = "tfl.while"
// CHECK-NOT: func private
// REMARK: #2 for other callers of @body at {{[0-9]+}}:1, which is not copied: a copy of its 'tfl.random_uniform' would not share its state

// -----

// Nor is such a body copied when it is public.

!t = tensor<i32>
!b = tensor<i1>
func.func private @cond(%i: !t, %a: !t, %b: !t) -> !b {
  %three = arith.constant dense<3> : !t
  %go = tfl.less(%i, %three) : (!t, !t) -> !b
  return %go : !b
}
func.func @body(%i: !t, %a: !t, %b: !t) -> (!t, !t, !t) {
  %next = "tfl.square"(%i) : (!t) -> !t
  %noise = "tfl.random_uniform"(%i) {seed = 1 : i64, seed2 = 2 : i64} : (!t) -> tensor<f32>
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
// CHECK: func @body
// CHECK: :3 = "tfl.while"
// CHECK-NOT: func private
// REMARK: #2 for the signature of @body at {{[0-9]+}}:1, which is not copied: a copy of its

// -----

// The signature of a function that stands for a fused op has a meaning of its own.

!t = tensor<i32>
!b = tensor<i1>
func.func private @fused(%a: !t, %b: !t) -> !t attributes {tf._implements = "embedding_matmul"} {
  return %a : !t
}
func.func private @cond(%i: !t, %a: !t, %b: !t) -> !b {
  %three = arith.constant dense<3> : !t
  %go = tfl.less(%i, %three) : (!t, !t) -> !b
  return %go : !b
}
func.func private @body(%i: !t, %a: !t, %b: !t) -> (!t, !t, !t) {
  %next = "tfl.square"(%i) : (!t) -> !t
  %a2 = func.call @fused(%a, %b) : (!t, !t) -> !t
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
// CHECK: func private @fused(%arg0: tensor<i32>, %arg1: tensor<i32>)
// CHECK: :3 = "tfl.while"

// -----

// An op that we do not see through names the body and the condition, which so keep their signatures.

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
  %w:3 = "tf.While"(%x, %x, %x) <{body = @body, cond = @cond, is_stateless = true}> : (!t, !t, !t) -> (!t, !t, !t)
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
// CHECK: func private @cond(%arg0: tensor<i32>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> tensor<i1> {
// CHECK: func private @body(%arg0: tensor<i32>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<i32>) {
// CHECK: "tf.While"
// CHECK: :2 = "tfl.while"
// CHECK: call @cond_1(
// CHECK: call @body_1(

// -----

// tfl.call_once names its function in a string. That function, one that nothing calls and a private
// entry function outlive the dead call in the loop.

!t = tensor<i32>
!b = tensor<i1>
func.func private @init() {
  return
}
func.func private @spare(%unused: !t) -> !t {
  %one = arith.constant dense<1> : !t
  return %one : !t
}
func.func private @entry(%unused: !t) attributes {tf.entry_function = {inputs = "unused"}} {
  return
}
func.func private @cond(%i: !t, %a: !t, %b: !t) -> !b {
  %three = arith.constant dense<3> : !t
  %go = tfl.less(%i, %three) : (!t, !t) -> !b
  return %go : !b
}
func.func private @body(%i: !t, %a: !t, %b: !t) -> (!t, !t, !t) {
  %next = "tfl.square"(%i) : (!t) -> !t
  func.call @init() : () -> ()
  func.call @entry(%b) : (!t) -> ()
  %a2 = tfl.pow %a, %i : !t
  %b2 = tfl.floor_div %b, %i : !t
  return %next, %a2, %b2 : !t, !t, !t
}
func.func @main(%x: !t) -> !t {
  "tfl.call_once"() {session_init_function = "init"} : () -> ()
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
// CHECK: func private @init
// CHECK-NEXT: return
// CHECK: func private @spare(%arg0: tensor<i32>) -> tensor<i32> {
// CHECK: func private @entry(%arg0: tensor<i32>)
// CHECK: func private @body
// CHECK-NOT: call @
// CHECK: :2 = "tfl.while"

// -----

// Calls and branches that have nothing to do with a loop stay as they are.

!t = tensor<i32>
!b = tensor<i1>
func.func private @apart(%a: !t, %b: !t) -> (!t, !t) {
  %unused = "tfl.neg"(%a) : (!t) -> !t
  return %a, %a : !t, !t
}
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
  %c:2 = call @apart(%x, %x) : (!t, !t) -> (!t, !t)
  %yes = arith.constant dense<true> : !b
  %if:2 = "tfl.if"(%yes) ({
    %abs = "tfl.abs"(%x) : (!t) -> !t
    "tfl.yield"(%c#0, %abs) : (!t, !t) -> ()
  }, {
    "tfl.yield"(%x, %x) : (!t, !t) -> ()
  }) : (!b) -> (!t, !t)
  %r:3 = "tfl.while"(%x, %if#0, %x) ({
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
// CHECK: func private @apart(%arg0: tensor<i32>, %arg1: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
// CHECK-NEXT: "tfl.neg"
// CHECK: func @main
// CHECK-NEXT: :2 = call @apart(%arg0, %arg0)
// CHECK: :2 = "tfl.if"
// CHECK-NEXT: "tfl.abs"
// CHECK: :2 = "tfl.while"

// -----

// A copy of @pick without its second argument would free nothing, so none is made.

!t = tensor<i32>
!b = tensor<i1>
func.func @pick(%a: !t, %b: !t) -> !t {
  return %a : !t
}
func.func private @cond(%i: !t, %a: !t, %b: !t) -> !b {
  %three = arith.constant dense<3> : !t
  %go = tfl.less(%i, %three) : (!t, !t) -> !b
  return %go : !b
}
func.func private @body(%i: !t, %a: !t, %b: !t) -> (!t, !t, !t) {
  %next = "tfl.square"(%i) : (!t) -> !t
  %picked = func.call @pick(%a, %i) : (!t, !t) -> !t
  %a2 = "tfl.neg"(%picked) : (!t) -> !t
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
// CHECK: func @pick
// CHECK: call @pick(%arg1, %arg0)
// CHECK: :2 = "tfl.while"
// CHECK-NOT: func private

// -----

// Every op in the region of an unknown op is taken to matter, and so is what a branch passes on.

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
func.func @regions(%x: !t) -> !t {
  %r:3 = "tfl.while"(%x, %x, %x) ({
  ^bb0(%a0: !t, %a1: !t, %a2: !t):
    %go = func.call @cond(%a0, %a1, %a2) : (!t, !t, !t) -> !b
    "tfl.yield"(%go) : (!b) -> ()
  }, {
  ^bb0(%a0: !t, %a1: !t, %a2: !t):
    %n:3 = func.call @body(%a0, %a1, %a2) : (!t, !t, !t) -> (!t, !t, !t)
    "tfl.yield"(%n#0, %n#1, %n#2) : (!t, !t, !t) -> ()
  }) : (!t, !t, !t) -> (!t, !t, !t)
  "tf.Unheard"() ({
    %unused = "tfl.neg"(%r#1) : (!t) -> !t
  }) : () -> ()
  cf.br ^next(%r#2 : !t)
^next(%passed: !t):
  return %passed : !t
}

// CHECK: module {
// CHECK: func @regions
// CHECK: :3 = "tfl.while"
// CHECK: "tf.Unheard"
// CHECK-NEXT: "tfl.neg"
// CHECK: cf.br
// REMARK: #1 for 'tf.Unheard' at {{[0-9]+}}:3, which the pass does not see through; #2 for 'cf.br' at {{[0-9]+}}:3

// -----

// LiteRT would fail on a value that grows from no rows to one, if the dead value did not grow too.

!t = tensor<i32>
!b = tensor<i1>
!rows = tensor<?xi32>
func.func private @cond(%go: !b, %a: !rows, %b: !rows) -> !b {
  return %go : !b
}
func.func private @body(%go: !b, %a: !rows, %b: !rows) -> (!b, !rows, !rows) {
  %row = arith.constant dense<1> : tensor<1xi32>
  %stop = "tfl.logical_not"(%go) : (!b) -> !b
  %a2 = "tfl.concatenation"(%a, %row) {axis = 0 : i32, fused_activation_function = "NONE"} : (!rows, tensor<1xi32>) -> !rows
  %b2 = "tfl.concatenation"(%b, %row) {axis = 0 : i32, fused_activation_function = "NONE"} : (!rows, tensor<1xi32>) -> !rows
  return %stop, %a2, %b2 : !b, !rows, !rows
}
func.func @from_empty(%yes: !b, %start: tensor<0xi32>, %one: tensor<1xi32>) -> !rows {
  %r:3 = "tfl.while"(%yes, %start, %one) ({
  ^bb0(%a0: !b, %a1: !rows, %a2: !rows):
    %go = func.call @cond(%a0, %a1, %a2) : (!b, !rows, !rows) -> !b
    "tfl.yield"(%go) : (!b) -> ()
  }, {
  ^bb0(%a0: !b, %a1: !rows, %a2: !rows):
    %n:3 = func.call @body(%a0, %a1, %a2) : (!b, !rows, !rows) -> (!b, !rows, !rows)
    "tfl.yield"(%n#0, %n#1, %n#2) : (!b, !rows, !rows) -> ()
  }) : (!b, tensor<0xi32>, tensor<1xi32>) -> (!b, !rows, !rows)
  return %r#1 : !rows
}
func.func @from_one_row(%yes: !b, %start: tensor<1xi32>, %one: tensor<1xi32>) -> !rows {
  %r:3 = "tfl.while"(%yes, %start, %one) ({
  ^bb0(%a0: !b, %a1: !rows, %a2: !rows):
    %go = func.call @cond(%a0, %a1, %a2) : (!b, !rows, !rows) -> !b
    "tfl.yield"(%go) : (!b) -> ()
  }, {
  ^bb0(%a0: !b, %a1: !rows, %a2: !rows):
    %n:3 = func.call @body(%a0, %a1, %a2) : (!b, !rows, !rows) -> (!b, !rows, !rows)
    "tfl.yield"(%n#0, %n#1, %n#2) : (!b, !rows, !rows) -> ()
  }) : (!b, tensor<1xi32>, tensor<1xi32>) -> (!b, !rows, !rows)
  return %r#1 : !rows
}

// CHECK: module {
// CHECK: func @from_empty
// CHECK: :3 = "tfl.while"
// CHECK: func @from_one_row
// CHECK: :2 = "tfl.while"
// REMARK: #2 for LiteRT, which may otherwise overlook that #1 grows from empty
