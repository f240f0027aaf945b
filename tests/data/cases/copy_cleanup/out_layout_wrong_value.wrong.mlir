// out_layout_wrong_value.mlir with its copy removed wrongly. It returns 99 instead of 1.
memref.global "private" @g : memref<4xi32> = dense<[1, 2, 3, 4]>
memref.global "private" @g8 : memref<8xi32> = dense<[1, 2, 3, 4, 5, 6, 7, 8]>
func.func @f(%out: memref<4xi32, strided<[1], offset: 4>>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %k = arith.constant 99 : i32
  %v = memref.reinterpret_cast %out to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<4xi32, strided<[1], offset: 4>> to memref<2x2xi32>
  linalg.fill ins(%k : i32) outs(%v : memref<2x2xi32>)
  func.return
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %k = arith.constant 99 : i32
  %b = memref.get_global @g8 : memref<8xi32>
  %s = memref.subview %b[4] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: 4>>
  func.call @f(%s) : (memref<4xi32, strided<[1], offset: 4>>) -> ()
  %r = memref.load %b[%c0] : memref<8xi32>
  func.return %r : i32
}
