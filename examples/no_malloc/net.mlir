// Three dense layers, 4 -> 16 -> 8 -> 2, for a batch of any size. The first two end in a ReLU.
func.func @net(%x: memref<?x4xf32>, %w1: memref<4x16xf32>, %w2: memref<16x8xf32>,
               %w3: memref<8x2xf32>, %out: memref<?x2xf32>) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %batch = memref.dim %x, %c0 : memref<?x4xf32>

  %product1 = memref.alloc(%batch) : memref<?x16xf32>
  linalg.fill ins(%zero : f32) outs(%product1 : memref<?x16xf32>)
  linalg.matmul ins(%x, %w1 : memref<?x4xf32>, memref<4x16xf32>) outs(%product1 : memref<?x16xf32>)
  %hidden1 = memref.alloc(%batch) : memref<?x16xf32>
  linalg.map ins(%product1 : memref<?x16xf32>) outs(%hidden1 : memref<?x16xf32>)
    (%in: f32, %old: f32) {
      %relu = arith.maximumf %in, %zero : f32
      linalg.yield %relu : f32
    }

  %product2 = memref.alloc(%batch) : memref<?x8xf32>
  linalg.fill ins(%zero : f32) outs(%product2 : memref<?x8xf32>)
  linalg.matmul ins(%hidden1, %w2 : memref<?x16xf32>, memref<16x8xf32>)
                outs(%product2 : memref<?x8xf32>)
  %hidden2 = memref.alloc(%batch) : memref<?x8xf32>
  linalg.map ins(%product2 : memref<?x8xf32>) outs(%hidden2 : memref<?x8xf32>)
    (%in: f32, %old: f32) {
      %relu = arith.maximumf %in, %zero : f32
      linalg.yield %relu : f32
    }

  linalg.fill ins(%zero : f32) outs(%out : memref<?x2xf32>)
  linalg.matmul ins(%hidden2, %w3 : memref<?x8xf32>, memref<8x2xf32>) outs(%out : memref<?x2xf32>)

  memref.dealloc %product1 : memref<?x16xf32>
  memref.dealloc %hidden1 : memref<?x16xf32>
  memref.dealloc %product2 : memref<?x8xf32>
  memref.dealloc %hidden2 : memref<?x8xf32>
  return
}
