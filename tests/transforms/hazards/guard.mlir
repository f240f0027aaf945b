// A bounds check guards the copy. The fill must not move into the unchecked view.
func.func private @exit(i32)
func.func @put(%table: memref<8xi32>, %i: index) {
  %c4 = arith.constant 4 : index
  %v = arith.constant 7 : i32
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%v : i32) outs(%t : memref<4xi32>)
  %ok = arith.cmpi ule, %i, %c4 : index
  cf.assert %ok, "index out of range"
  %w = memref.subview %table[%i] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: ?>>
  memref.copy %t, %w : memref<4xi32> to memref<4xi32, strided<[1], offset: ?>>
  memref.dealloc %t : memref<4xi32>
  return
}
func.func @main() {
  %table = memref.alloc() : memref<8xi32>
  %i = arith.constant 100000000000 : index
  func.call @put(%table, %i) : (memref<8xi32>, index) -> ()
  return
}
