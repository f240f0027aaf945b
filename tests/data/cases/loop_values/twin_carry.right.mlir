func.func @f(%n: index, %x: i32) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> i32 {
    %s = arith.muli %a, %a : i32
    scf.yield %s : i32
  }
  return %r, %r : i32, i32
}
