// One scratch buffer is copied into two padded buffers in turn, as in ResNet. Both copies can go.
func.func @f(%x: memref<8xf32>, %k: memref<3xf32>, %o: memref<8xf32>) {
  %c = arith.constant 0.0 : f32
  %t = memref.alloc() : memref<8xf32>
  linalg.exp ins(%x : memref<8xf32>) outs(%t : memref<8xf32>)
  %p = memref.alloc() : memref<10xf32>
  linalg.fill ins(%c : f32) outs(%p : memref<10xf32>)
  %v = memref.subview %p[1] [8] [1] : memref<10xf32> to memref<8xf32, strided<[1], offset: 1>>
  memref.copy %t, %v : memref<8xf32> to memref<8xf32, strided<[1], offset: 1>>
  linalg.fill ins(%c : f32) outs(%t : memref<8xf32>)
  linalg.conv_1d ins(%p, %k : memref<10xf32>, memref<3xf32>) outs(%t : memref<8xf32>)
  %q = memref.alloc() : memref<10xf32>
  linalg.fill ins(%c : f32) outs(%q : memref<10xf32>)
  %w = memref.subview %q[1] [8] [1] : memref<10xf32> to memref<8xf32, strided<[1], offset: 1>>
  memref.copy %t, %w : memref<8xf32> to memref<8xf32, strided<[1], offset: 1>>
  linalg.conv_1d ins(%q, %k : memref<10xf32>, memref<3xf32>) outs(%o : memref<8xf32>)
  return
}
