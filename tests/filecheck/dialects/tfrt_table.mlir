// RUN: kernelgen-opt %s -split-input-file -verify-diagnostics

// Each op of the table that has a verifier: first valid, then with an operand too many.

func.func @f(%a0: f32, %a1: f32, %i: index) {
  %0 = tfrt.add.f32 %a0, %a1
  "tfrt.add.f32"(%a0, %a1, %i) : (f32, f32, index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%a0: f64, %a1: f64, %i: index) {
  %0 = tfrt.add.f64 %a0, %a1
  "tfrt.add.f64"(%a0, %a1, %i) : (f64, f64, index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%a0: i32, %a1: i32, %i: index) {
  %0 = tfrt.add.i32 %a0, %a1
  "tfrt.add.i32"(%a0, %a1, %i) : (i32, i32, index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%a0: i64, %a1: i64, %i: index) {
  %0 = tfrt.add.i64 %a0, %a1
  "tfrt.add.i64"(%a0, %a1, %i) : (i64, i64, index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%a0: i1, %a1: i1, %i: index) {
  %0 = tfrt.and.i1 %a0, %a1
  "tfrt.and.i1"(%a0, %a1, %i) : (i1, i1, index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%i: index) {
  %0 = tfrt.constant.bf16 1.5
  "tfrt.constant.bf16"(%i) : (index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%i: index) {
  %0 = tfrt.constant.complex128 1.5, 1.5
  "tfrt.constant.complex128"(%i) : (index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%i: index) {
  %0 = tfrt.constant.complex64 1.5, 1.5
  "tfrt.constant.complex64"(%i) : (index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%i: index) {
  %0 = tfrt.constant.f16 1.5
  "tfrt.constant.f16"(%i) : (index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%i: index) {
  %0 = tfrt.constant.f32 1.5
  "tfrt.constant.f32"(%i) : (index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%i: index) {
  %0 = tfrt.constant.f64 1.5
  "tfrt.constant.f64"(%i) : (index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%i: index) {
  %0 = tfrt.constant.i1 1
  "tfrt.constant.i1"(%i) : (index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%i: index) {
  %0 = tfrt.constant.i32 1
  "tfrt.constant.i32"(%i) : (index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%i: index) {
  %0 = tfrt.constant.i64 1
  "tfrt.constant.i64"(%i) : (index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%i: index) {
  %0 = tfrt.constant.ui32 1
  "tfrt.constant.ui32"(%i) : (index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%i: index) {
  %0 = tfrt.constant.ui64 1
  "tfrt.constant.ui64"(%i) : (index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%i: index) {
  %0 = tfrt.constant_s.f16 1.5
  "tfrt.constant_s.f16"(%i) : (index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%i: index) {
  %0 = tfrt.constant_s.f32 1.5
  "tfrt.constant_s.f32"(%i) : (index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%i: index) {
  %0 = tfrt.constant_s.f64 1.5
  "tfrt.constant_s.f64"(%i) : (index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%i: index) {
  %0 = tfrt.constant_s.i64 1
  "tfrt.constant_s.i64"(%i) : (index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%a0: i32, %a1: i32, %i: index) {
  %0:2 = tfrt.div.i32 %a0, %a1
  "tfrt.div.i32"(%a0, %a1, %i) : (i32, i32, index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%a0: i64, %a1: i64, %i: index) {
  %0:2 = tfrt.div.i64 %a0, %a1
  "tfrt.div.i64"(%a0, %a1, %i) : (i64, i64, index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%a0: i32, %a1: i32, %i: index) {
  %0 = tfrt.equal.i32 %a0, %a1
  "tfrt.equal.i32"(%a0, %a1, %i) : (i32, i32, index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%a0: i64, %a1: i64, %i: index) {
  %0 = tfrt.equal.i64 %a0, %a1
  "tfrt.equal.i64"(%a0, %a1, %i) : (i64, i64, index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%a0: !tfrt.chain, %i: index) {
  %0 = tfrt.get_device %a0
  "tfrt.get_device"(%a0, %i) : (!tfrt.chain, index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%a0: i32, %a1: i32, %i: index) {
  %0 = tfrt.mul.i32 %a0, %a1
  "tfrt.mul.i32"(%a0, %a1, %i) : (i32, i32, index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%a0: i64, %a1: i64, %i: index) {
  %0 = tfrt.mul.i64 %a0, %a1
  "tfrt.mul.i64"(%a0, %a1, %i) : (i64, i64, index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%a0: i32, %a1: i32, %i: index) {
  %0 = tfrt.mul_s.i32 %a0, %a1
  "tfrt.mul_s.i32"(%a0, %a1, %i) : (i32, i32, index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%a0: i64, %a1: i64, %i: index) {
  %0 = tfrt.mul_s.i64 %a0, %a1
  "tfrt.mul_s.i64"(%a0, %a1, %i) : (i64, i64, index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%i: index) {
  %0 = tfrt.new.chain
  "tfrt.new.chain"(%i) : (index) -> () // expected-error {{Expected 0 operands, but got 1}}
  return
}
// -----
func.func @f(%a0: f32, %a1: !tfrt.chain, %i: index) {
  %0 = tfrt.print.f32 %a0, %a1
  "tfrt.print.f32"(%a0, %a1, %i) : (f32, !tfrt.chain, index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%a0: f64, %a1: !tfrt.chain, %i: index) {
  %0 = tfrt.print.f64 %a0, %a1
  "tfrt.print.f64"(%a0, %a1, %i) : (f64, !tfrt.chain, index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%a0: i1, %a1: !tfrt.chain, %i: index) {
  %0 = tfrt.print.i1 %a0, %a1
  "tfrt.print.i1"(%a0, %a1, %i) : (i1, !tfrt.chain, index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%a0: i32, %a1: !tfrt.chain, %i: index) {
  %0 = tfrt.print.i32 %a0, %a1
  "tfrt.print.i32"(%a0, %a1, %i) : (i32, !tfrt.chain, index) -> () // expected-error {{has operands}}
  return
}
// -----
func.func @f(%a0: i64, %a1: !tfrt.chain, %i: index) {
  %0 = tfrt.print.i64 %a0, %a1
  "tfrt.print.i64"(%a0, %a1, %i) : (i64, !tfrt.chain, index) -> () // expected-error {{has operands}}
  return
}
