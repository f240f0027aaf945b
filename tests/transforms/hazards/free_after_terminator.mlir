// `%b` is last used inside the terminator, so nothing can be freed after it.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1 : i32
  %r = scf.parallel (%i) = (%c0) to (%c4) step (%c1) init (%one) -> i32 {
    %a = memref.alloc() : memref<i32>
    %b = memref.alloc() : memref<i32>
    memref.store %one, %a[] : memref<i32>
    memref.store %one, %b[] : memref<i32>
    %v = memref.load %a[] : memref<i32>
    memref.dealloc %a : memref<i32>
    scf.reduce(%v : i32) {
    ^bb0(%x: i32, %y: i32):
      %k = memref.load %b[] : memref<i32>
      %m = arith.muli %y, %k : i32
      %s = arith.addi %x, %m : i32
      scf.reduce.return %s : i32
    }
  }
  vector.print %r : i32
  return
}
