// RUN: kernelgen-opt %s -split-input-file -verify-diagnostics

func.func @f(%p: i1, %x: i32) {
  // expected-error@+1 {{does not reference a valid function}}
  tfrt.call @missing() : () -> ()
  return
}

// -----

func.func private @g(i32) -> i32
func.func @f(%p: i1, %x: i32) {
  // expected-error@+1 {{passes (i1), but its callee takes (i32)}}
  %0 = tfrt.call @g(%p) : (i1) -> i32
  return
}

// -----

func.func private @g(i32) -> i32
func.func @f(%p: i1, %x: i32) {
  // expected-error@+1 {{has results (i1), but its callee returns (i32)}}
  %0 = tfrt.call @g(%x) : (i32) -> i1
  return
}

// -----

func.func private @g(i32) -> i32
func.func @f(%p: i1, %x: i32) {
  // expected-error@+1 {{needs at least one carried value}}
  tfrt.while %p @g() : () -> ()
  return
}

// -----

func.func private @g(i32) -> i32
func.func @f(%p: i1, %x: i32) {
  // expected-error@+1 {{has a body that returns (i32), but needs (i32, i1)}}
  %0 = tfrt.while %p @g(%x) : (i32) -> (i32)
  return
}

// -----

func.func private @step(i32) -> (i32, i1)
func.func @f(%p: i1, %x: i32) {
  // expected-error@+1 {{carries (i1), but its body takes (i32)}}
  %0 = tfrt.while %p @step(%p) : (i1) -> (i1)
  return
}

// -----

func.func private @step(i32) -> (i32, i1)
func.func @f(%p: i1, %x: i32) {
  // expected-error@+1 {{has results (i1), but carries (i32)}}
  %0 = tfrt.while %p @step(%x) : (i32) -> (i1)
  return
}

// -----

func.func private @step(i32) -> (i32, i1)
func.func @f(%p: i1, %x: i32) {
  // expected-error@+1 {{needs 'condition' to be i1, not i32}}
  %0 = "tfrt.while"(%x, %x) {body_fn = @step} : (i32, i32) -> i32
  return
}

// -----

func.func private @g(i32) -> i32
func.func @f(%p: i1, %x: i32) {
  // expected-error@+1 {{passes (i32), but its callee takes (i1, i32)}}
  %0 = tfrt.cond %p @g @f(%x) : (i32) -> (i32)
  return
}

// -----

func.func private @g(i32) -> i32
func.func @f(%p: i1, %x: i32) {
  // expected-error@+1 {{passes (i32), but its callee takes (i1, i32)}}
  %0 = tfrt.case %x [@g, @f](%x) : (i32) -> (i32)
  return
}

// -----

func.func @f(%p: i1, %x: i32) {
  // expected-error@+1 {{requires attribute 'branches'}}
  tfrt.case %x []() : () -> ()
  return
}

// -----

func.func private @g(i32) -> i32
func.func @f(%p: i1, %x: i32) {
  // expected-error@+1 {{has results (), but its callee returns (i32)}}
  tfrt.once @g(%x) : (i32) -> ()
  return
}

// -----

func.func @f(%p: i1, %x: i32) {
  // expected-error@+1 {{returns (), but has results (i1)}}
  %0 = tfrt.repeat.i32 %x, %p : i1 {
    tfrt.return
  }
  return
}

// -----

func.func @f(%p: i1, %x: i32) {
  // expected-error@+1 {{needs a first operand of type i32}}
  "tfrt.repeat.i32"(%p) ({
    tfrt.return
  }) : (i1) -> ()
  return
}

// -----

func.func @f(%p: i1, %x: i32) {
  // expected-error@+1 {{has results (), but carries (i1)}}
  "tfrt.repeat.i32"(%x, %p) ({
  ^bb0(%q: i1):
    tfrt.return
  }) : (i32, i1) -> ()
  return
}

// -----

func.func @f(%p: i1, %x: i32) {
  "tfrt.repeat.i32"(%x) ({
    // expected-error@+1 {{is defined outside the isolated region}}
    %0 = tfrt.add.i32 %x, %x
    tfrt.return
  }) : (i32) -> ()
  return
}

// -----

func.func @f(%p: i1, %x: i32) {
  // expected-error@+1 {{returns (), but has results (i32)}}
  %0 = tfrt.if %p, %x : (i32) -> i32 {
    tfrt.return %x : i32
  }
  return
}

// -----

func.func @f(%p: i1, %x: i32) {
  // expected-error@+1 {{returns (i32), but its function returns ()}}
  tfrt.return %x : i32
  ^dead:
  return
}

// -----

func.func @f(%p: i1, %x: i32) {
  // expected-error@+1 {{needs 'chain' to be !tfrt.chain}}
  %0 = "tfrt.merge.chains"(%x) : (i32) -> i32
  return
}

// -----

func.func @f(%p: i1, %x: i32) {
  // expected-error@+1 {{expected a value of type i32}}
  %0 = tfrt.constant.i32 4294967296
  return
}

// -----

func.func @f(%p: i1, %x: i32) {
  // expected-error@+1 {{expected a value of type f32}}
  %0 = tfrt.constant.f32 true
  return
}
