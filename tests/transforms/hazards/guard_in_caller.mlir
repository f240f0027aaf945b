// The caller makes the unchecked view, and the callee exits before it would use it.
func.func private @exit(i32)
func.func private @put(%w: memref<4xi32, strided<[1], offset: ?>>, %bad: i1) {
  %v = arith.constant 7 : i32
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%v : i32) outs(%t : memref<4xi32>)
  scf.if %bad {
    func.call @exit(%v) : (i32) -> ()
  }
  memref.copy %t, %w : memref<4xi32> to memref<4xi32, strided<[1], offset: ?>>
  return
}
func.func @main() {
  %table = memref.alloc() : memref<8xi32>
  %i = arith.constant 100000000000 : index
  %bad = arith.constant true
  %w = memref.subview %table[%i] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: ?>>
  func.call @put(%w, %bad) : (memref<4xi32, strided<[1], offset: ?>>, i1) -> ()
  return
}
