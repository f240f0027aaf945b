// RUN: kernelgen-opt %s -split-input-file -verify-diagnostics

// expected-error@+1 {{has arguments (), but its type says (i32)}}
"util.func"() <{function_type = (i32) -> (), sym_name = "f"}> ({
  util.return
}) : () -> ()

// -----

// expected-error@+1 {{can only be tied to one of the operands}}
util.func @f(%a: i32) -> %b

// -----

// expected-error@+1 {{can have no arguments or results}}
"util.initializer"() <{function_type = () -> i32}> ({}) : () -> ()

// -----

util.func @f() -> i32 {
  // expected-error@+1 {{returns (), but its function returns (i32)}}
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{'g' does not reference a valid function}}
  util.call @g() : () -> ()
  util.return
}

// -----

util.func private @g(%a: i32)
util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{passes (f32), but its callee takes (i32)}}
  util.call @g(%x) : (f32) -> ()
  util.return
}

// -----

// expected-error@+1 {{requires attribute 'type'}}
"util.global"() <{sym_name = "g"}> : () -> ()

// -----

// expected-error@+1 {{expected a value with a type}}
util.global @g = [1]

// -----

// expected-error@+1 {{expected one of inlining_policy}}
util.global @g <colour = 1> : i32

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{refers to @g, which is not defined}}
  %0 = util.global.load @g : i32
  util.return
}

// -----

util.global mutable @g : i32
util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{is marked immutable, but @g is mutable}}
  %0 = util.global.load immutable @g : i32
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{refers to @g, which is not defined}}
  util.global.store %x, @g : f32
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{refers to @g, which is not defined}}
  %0 = util.global.address @g : !util.ptr<i32>
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs assumptions for each operand}}
  %0 = "util.assume.int"(%n) <{assumptions = []}> : (index) -> index
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs lists of assumptions of one length}}
  %0:2 = util.assume.int %n[<umin = 1>, <umin = 2>], %n[] : index, index
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{takes (index), but gives (i32)}}
  %0 = "util.optimization_barrier"(%n) : (index) -> i32
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %s: tensor<4xf32>, %n: index, %x: f32) {
  // expected-error@+1 {{needs a value of its result's type}}
  %0 = "util.unfoldable_constant"() <{value = 1 : i32}> : () -> i64
  util.return
}

// -----

util.func @f(%l: !util.list<?>, %n: index) {
  // expected-error@+1 {{expected '->'}}
  %0 = util.list.get %l[%n] : !util.list<?>
  util.return
}
