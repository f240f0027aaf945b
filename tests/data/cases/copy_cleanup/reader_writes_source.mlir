// The op that reads the target also writes the source, in reverse order.
// RIGHT: 1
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
  linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%t : memref<4xi32>) outs(%s : memref<4xi32>) {
  ^bb0(%x: i32, %y: i32):
    linalg.yield %x : i32
  }
  %r = memref.load %s[%c3] : memref<4xi32>
  func.return %r : i32
}
