// The vector store runs past its view, into the part that was copied.
memref.global "private" @g : memref<4xi32> = dense<[1, 2, 3, 4]>
func.func @main() {
  %c0 = arith.constant 0 : index
  %nines = arith.constant dense<9> : vector<4xi32>
  %g = memref.get_global @g : memref<4xi32>
  %low = memref.subview %g[0] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1]>>
  %high = memref.subview %g[2] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 2>>
  %t = memref.alloc() : memref<2xi32>
  memref.copy %high, %t : memref<2xi32, strided<[1], offset: 2>> to memref<2xi32>
  vector.store %nines, %low[%c0] : memref<2xi32, strided<[1]>>, vector<4xi32>
  %x = memref.load %t[%c0] : memref<2xi32>
  vector.print %x : i32
  return
}
