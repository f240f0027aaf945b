// The callee gets one buffer twice: as a tensor, and as the target of its copy.
func.func private @replace(%old: tensor<4xi32>, %buffer: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %two = arith.constant 2 : i32
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%two : i32) outs(%t : memref<4xi32>)
  %x = tensor.extract %old[%c0] : tensor<4xi32>
  vector.print %x : i32
  memref.copy %t, %buffer : memref<4xi32> to memref<4xi32>
  return
}
func.func @main() {
  %one = arith.constant 1 : i32
  %buffer = memref.alloc() : memref<4xi32>
  linalg.fill ins(%one : i32) outs(%buffer : memref<4xi32>)
  %tensor = bufferization.to_tensor %buffer restrict : memref<4xi32> to tensor<4xi32>
  func.call @replace(%tensor, %buffer) : (tensor<4xi32>, memref<4xi32>) -> ()
  return
}
