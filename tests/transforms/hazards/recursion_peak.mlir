// Only the innermost call allocates.
func.func @sum(%n: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %leaf = arith.cmpi eq, %n, %zero : i32
  %r = scf.if %leaf -> i32 {
    %s = memref.alloc() : memref<250000xi32>
    linalg.fill ins(%one : i32) outs(%s : memref<250000xi32>)
    %v = memref.load %s[%c0] : memref<250000xi32>
    memref.dealloc %s : memref<250000xi32>
    scf.yield %v : i32
  } else {
    %m = arith.subi %n, %one : i32
    %v = func.call @sum(%m) : (i32) -> i32
    %w = arith.addi %v, %n : i32
    scf.yield %w : i32
  }
  return %r : i32
}
func.func @main() {
  %n = arith.constant 100 : i32
  %r = func.call @sum(%n) : (i32) -> i32
  vector.print %r : i32
  return
}
