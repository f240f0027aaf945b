// Only %keep is needed: %p and %q are used only to compute each other.
func.func @f(%x: f32, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:3 = scf.for %i = %c0 to %n step %c1 iter_args(%keep = %x, %p = %x, %q = %x) -> (f32, f32, f32) {
    %k = arith.addf %keep, %x : f32
    %s = arith.mulf %p, %q : f32
    scf.yield %k, %q, %s : f32, f32, f32
  }
  return %r#0 : f32
}
func.func @main() {
  %x = arith.constant 1.5 : f32
  %n = arith.constant 3 : index
  %r = call @f(%x, %n) : (f32, index) -> f32
  vector.print %r : f32
  return
}
