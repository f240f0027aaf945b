// Without the copy, the padded buffer would be live beside `%big`.
func.func @net(%x: memref<64x16xf32>, %w: memref<64x16xf32>, %out: memref<64x16xf32>) {
  %zero = arith.constant 0.0 : f32
  %big = memref.alloc() : memref<16x64xf32>
  linalg.transpose ins(%x : memref<64x16xf32>) outs(%big : memref<16x64xf32>) permutation = [1, 0]
  %small = memref.alloc() : memref<16x16xf32>
  linalg.fill ins(%zero : f32) outs(%small : memref<16x16xf32>)
  linalg.matmul ins(%big, %w : memref<16x64xf32>, memref<64x16xf32>) outs(%small : memref<16x16xf32>)
  %padded = memref.alloc() : memref<64x16xf32>
  linalg.fill ins(%zero : f32) outs(%padded : memref<64x16xf32>)
  %part = memref.subview %padded[0, 0] [16, 16] [1, 1] : memref<64x16xf32> to memref<16x16xf32, strided<[16, 1]>>
  memref.copy %small, %part : memref<16x16xf32> to memref<16x16xf32, strided<[16, 1]>>
  linalg.exp ins(%padded : memref<64x16xf32>) outs(%out : memref<64x16xf32>)
  return
}
