// The pipeline frees the loop's buffer before the result is allocated. An arena would outlive it.
!m = memref<1000000xi32>
func.func @f(%n: index, %x: i32) -> !m {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %s = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> i32 {
    %t = memref.alloc() : !m
    linalg.fill ins(%a : i32) outs(%t : !m)
    %v = memref.load %t[%i] : !m
    %w = arith.addi %v, %a : i32
    scf.yield %w : i32
  }
  %out = memref.alloc() : !m
  linalg.fill ins(%s : i32) outs(%out : !m)
  return %out : !m
}
func.func @main() {
  %c3 = arith.constant 3 : index
  %x = arith.constant 1 : i32
  %r = func.call @f(%c3, %x) : (index, i32) -> !m
  %v = memref.load %r[%c3] : !m
  vector.print %v : i32
  return
}
