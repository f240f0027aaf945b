// layout_wrong_value.mlir with its copy removed wrongly. It returns 1 instead of 5.
memref.global "private" @g : memref<4xi32> = dense<[1, 2, 3, 4]>
memref.global "private" @g8 : memref<8xi32> = dense<[1, 2, 3, 4, 5, 6, 7, 8]>
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %k = arith.constant 99 : i32
  %b = memref.get_global @g8 : memref<8xi32>
  %s = memref.subview %b[4] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: 4>>
  %v = memref.reinterpret_cast %s to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<4xi32, strided<[1], offset: 4>> to memref<2x2xi32>
  %r = memref.load %v[%c0, %c0] : memref<2x2xi32>
  func.return %r : i32
}
