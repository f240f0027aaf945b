// The temporary has a static shape, and the output argument a dynamic one.
// RIGHT: 99
memref.global "private" @g : memref<4xi32> = dense<[1, 2, 3, 4]>
memref.global "private" @g8 : memref<8xi32> = dense<[1, 2, 3, 4, 5, 6, 7, 8]>
func.func @f(%out: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %k = arith.constant 99 : i32
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  %v = memref.expand_shape %t [[0, 1]] output_shape [2, 2] : memref<4xi32> into memref<2x2xi32>
  "memref.copy"(%t, %out) : (memref<4xi32>, memref<?xi32>) -> ()
  func.return
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %k = arith.constant 99 : i32
  %s = memref.get_global @g : memref<4xi32>
  %d = "memref.cast"(%s) : (memref<4xi32>) -> memref<?xi32>
  func.call @f(%d) : (memref<?xi32>) -> ()
  %r = memref.load %s[%c0] : memref<4xi32>
  func.return %r : i32
}
