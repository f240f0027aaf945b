// The source is freed before the target is read.
// RIGHT: 7
memref.global "private" @g : memref<4xi32> = dense<[1, 2, 3, 4]>
memref.global "private" @g8 : memref<8xi32> = dense<[1, 2, 3, 4, 5, 6, 7, 8]>
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %k = arith.constant 99 : i32
  %s = memref.alloc() : memref<4xi32>
  %k7 = arith.constant 7 : i32
  linalg.fill ins(%k7 : i32) outs(%s : memref<4xi32>)
  %t = memref.alloc() : memref<4xi32>
  "memref.copy"(%s, %t) : (memref<4xi32>, memref<4xi32>) -> ()
  memref.dealloc %s : memref<4xi32>
  %n = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%n : memref<4xi32>)
  %r = memref.load %t[%c0] : memref<4xi32>
  func.return %r : i32
}
