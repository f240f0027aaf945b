// Nothing here may move.
// RUN: xdsl-opt %s --allow-unregistered-dialect -f kernelgen -t kernelgen > %t
// RUN: xdsl-opt %s --allow-unregistered-dialect -p iree-flow-hoist-unstreamable-ops | diff - %t

func.func @trap_stays_below_its_guard(%x: i32, %p: i1) {
  flow.dispatch @e::@a() : () -> ()
  cf.assert %p, "x is 0"
  %q = arith.divsi %x, %x : i32
  %r = util.assume.int %x<umin = 1> : i32
  flow.dispatch @e::@b() : () -> ()
  return
}

func.func @effect_stays_below_a_trap() {
  flow.dispatch @e::@a() : () -> ()
  "my.effect"() : () -> ()
  flow.dispatch @e::@b() : () -> ()
  return
}

func.func @trap_stays_above_a_streamable_effect() {
  %a = flow.dispatch @e::@a() : () -> tensor<i32>
  %x = flow.tensor.load %a : tensor<i32>
  flow.call @queued() : () -> ()
  return
}

func.func @endless_loop_stays_below_an_effect(%p: i1) {
  flow.dispatch @e::@a() : () -> ()
  "my.effect"() : () -> ()
  scf.while : () -> () {
    scf.condition(%p)
  } do {
    scf.yield
  }
  return
}

func.func @captured_at_depth(%p: i1, %t: tensor<i32>) {
  %a = flow.dispatch @e::@a() : () -> tensor<i32>
  scf.if %p {
    scf.if %p {
      %sum = arith.addi %a, %t : tensor<i32>
    }
  }
  return
}

func.func private @declared()
func.func private @prints() {
  "my.effect"() : () -> ()
  return
}

func.func @effects_within(%p: i1) {
  flow.dispatch @e::@a() : () -> ()
  scf.if %p {
    "my.effect"() : () -> ()
  }
  flow.dispatch @e::@b() : () -> ()
  call @prints() : () -> ()
  flow.dispatch @e::@c() : () -> ()
  call @declared() : () -> ()
  return
}

util.global private mutable @state : i32
util.global private @late : i32

util.initializer {
  %a = flow.dispatch @e::@a() : () -> tensor<i32>
  %x = flow.tensor.load %a : tensor<i32>
  util.global.store %x, @late : i32
  %y = util.global.load immutable @late : i32
  flow.dispatch @e::@b(%y) : (i32) -> ()
  %z = util.global.load @state : i32
  util.return
}

// Until the fence is reached the buffer may hold anything, and until the barrier it is in use.
util.func @buffers(%v: !hal.buffer_view, %b: !hal.buffer, %f: !hal.fence, %ms: i32, %s: tensor<4xf32>) {
  flow.dispatch @e::@a() : () -> ()
  %status = hal.fence.await until([%f]) timeout_millis(%ms) flags("None") : i32
  %t = hal.tensor.import %v : !hal.buffer_view -> tensor<4xf32>
  flow.dispatch @e::@b(%t) : (tensor<4xf32>) -> ()
  %0 = hal.tensor.alias %s : tensor<4xf32> to %b : !hal.buffer
  flow.dispatch @e::@c() : () -> ()
  %1 = hal.tensor.barrier join(%s : tensor<4xf32>) => %f : !hal.fence
  flow.dispatch @e::@d() : () -> ()
  %2 = util.optimization_barrier %s : tensor<4xf32>
  util.return
}

// @c could join @a, but two streams are needed anyway.
func.func @already_minimal() {
  %a = flow.dispatch @e::@a() : () -> tensor<i32>
  %x = flow.tensor.load %a : tensor<i32>
  flow.dispatch @e::@b(%x) : (i32) -> ()
  flow.dispatch @e::@c() : () -> ()
  return
}

"my.graph"() ({
  flow.dispatch @e::@a[%c]() : () -> ()
  %c = arith.constant 1 : index
}) : () -> ()

"my.graph"() ({
  flow.dispatch @e::@a() : () -> ()
  %itself = arith.addi %itself, %itself : index
}) : () -> ()
