// The target's offset is read from a tensor, whose buffer is written while the source is computed.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %seven = arith.constant 7 : i32
  %where = memref.alloc() : memref<index>
  memref.store %c0, %where[] : memref<index>
  %tensor = bufferization.to_tensor %where restrict : memref<index> to tensor<index>
  %table = memref.alloc() : memref<2xi32>
  linalg.fill ins(%zero : i32) outs(%table : memref<2xi32>)
  %t = memref.alloc() : memref<1xi32>
  linalg.fill ins(%seven : i32) outs(%t : memref<1xi32>)
  memref.store %c1, %where[] : memref<index>
  %i = tensor.extract %tensor[] : tensor<index>
  %w = memref.subview %table[%i] [1] [1] : memref<2xi32> to memref<1xi32, strided<[1], offset: ?>>
  memref.copy %t, %w : memref<1xi32> to memref<1xi32, strided<[1], offset: ?>>
  %x = memref.load %table[%c1] : memref<2xi32>
  vector.print %x : i32
  return
}
