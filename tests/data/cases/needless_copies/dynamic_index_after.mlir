// A row is copied to a position that is loaded after the row is computed. The load can move up.
func.func @f(%x: memref<8xf32>, %n: index) -> memref<4x8xf32> {
  %o = memref.alloc() : memref<4x8xf32>
  %ix = memref.alloc() : memref<index>
  memref.store %n, %ix[] : memref<index>
  %t = memref.alloc() : memref<8xf32>
  linalg.exp ins(%x : memref<8xf32>) outs(%t : memref<8xf32>)
  %i = memref.load %ix[] : memref<index>
  %v = memref.subview %o[%i, 0] [1, 8] [1, 1] : memref<4x8xf32> to memref<8xf32, strided<[1], offset: ?>>
  memref.copy %t, %v : memref<8xf32> to memref<8xf32, strided<[1], offset: ?>>
  return %o : memref<4x8xf32>
}
