// The vector load relies on the alignment of the copy's target, which the source does not have.
// RIGHT: 0
memref.global "private" @g : memref<4xi32> = dense<[1, 2, 3, 4]>
memref.global "private" @g8 : memref<8xi32> = dense<[1, 2, 3, 4, 5, 6, 7, 8]>
func.func @f(%s: memref<4xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %k = arith.constant 99 : i32
  %t = memref.alloc() {alignment = 64 : i64} : memref<4xi32>
  "memref.copy"(%s, %t) : (memref<4xi32>, memref<4xi32>) -> ()
  %v = vector.load %t[%c0] {alignment = 16 : i64} : memref<4xi32>, vector<4xi32>
  %r = vector.reduction <add>, %v : vector<4xi32> into i32
  func.return %r : i32
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %k = arith.constant 99 : i32
  %b = memref.alloc() {alignment = 64 : i64} : memref<64xi8>
  %c4 = arith.constant 4 : index
  %s = memref.view %b[%c4][] : memref<64xi8> to memref<4xi32>
  %z = arith.constant 0 : i32
  linalg.fill ins(%z : i32) outs(%s : memref<4xi32>)
  %r = func.call @f(%s) : (memref<4xi32>) -> i32
  func.return %r : i32
}
