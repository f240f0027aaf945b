// The target is read inside a loop. The loop can read the source.
// RIGHT: 6
memref.global "private" @g : memref<4xi32> = dense<[1, 2, 3, 4]>
memref.global "private" @g8 : memref<8xi32> = dense<[1, 2, 3, 4, 5, 6, 7, 8]>
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %k = arith.constant 99 : i32
  %s = memref.get_global @g : memref<4xi32>
  %t = memref.alloc() : memref<4xi32>
  "memref.copy"(%s, %t) : (memref<4xi32>, memref<4xi32>) -> ()
  %z = arith.constant 0 : i32
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %z) -> (i32) {
    %x = memref.load %t[%i] : memref<4xi32>
    %y = arith.addi %a, %x : i32
    scf.yield %y : i32
  }
  func.return %r : i32
}
