// write_through_view.mlir with its copy removed wrongly. It returns 99 instead of 1.
memref.global "private" @g : memref<4xi32> = dense<[1, 2, 3, 4]>
memref.global "private" @g8 : memref<8xi32> = dense<[1, 2, 3, 4, 5, 6, 7, 8]>
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %k = arith.constant 99 : i32
  %s = memref.get_global @g : memref<4xi32>
  %v = memref.subview %s[0] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1]>>
  memref.store %k, %v[%c0] : memref<2xi32, strided<[1]>>
  %r = memref.load %s[%c0] : memref<4xi32>
  func.return %r : i32
}
