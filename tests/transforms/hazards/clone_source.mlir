// `%state` is written after the clone, so it must not become the source of one.
func.func @f(%state: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %snapshot = memref.alloc() : memref<4xi32>
  memref.copy %state, %snapshot : memref<4xi32> to memref<4xi32>
  %old = bufferization.clone %snapshot : memref<4xi32> to memref<4xi32>
  memref.dealloc %snapshot : memref<4xi32>
  linalg.fill ins(%zero : i32) outs(%state : memref<4xi32>)
  %v = vector.load %old[%c0] : memref<4xi32>, vector<4xi32>
  vector.print %v : vector<4xi32>
  memref.dealloc %old : memref<4xi32>
  return
}
memref.global "private" @g : memref<4xi32> = dense<[1, 2, 3, 4]>
func.func @main() {
  %g = memref.get_global @g : memref<4xi32>
  func.call @f(%g) : (memref<4xi32>) -> ()
  return
}
