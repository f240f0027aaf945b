// A loop copies into each tile what it already holds. One copy before the loop would be enough.
func.func @f(%arg0: memref<4x4xf32>, %arg1: memref<4x4xf32>) -> memref<4x4xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %alloc = memref.alloc() {alignment = 64 : i64} : memref<4x4xf32>
  memref.copy %arg1, %alloc : memref<4x4xf32> to memref<4x4xf32>
  scf.for %arg2 = %c0 to %c4 step %c2 {
    %subview = memref.subview %arg0[%arg2, 0] [2, 4] [1, 1] : memref<4x4xf32> to memref<2x4xf32, strided<[4, 1], offset: ?>>
    %subview_0 = memref.subview %arg1[%arg2, 0] [2, 4] [1, 1] : memref<4x4xf32> to memref<2x4xf32, strided<[4, 1], offset: ?>>
    %alloc_1 = memref.alloc() {alignment = 64 : i64} : memref<2x4xf32>
    memref.copy %subview_0, %alloc_1 : memref<2x4xf32, strided<[4, 1], offset: ?>> to memref<2x4xf32>
    linalg.matmul ins(%subview, %arg0 : memref<2x4xf32, strided<[4, 1], offset: ?>>, memref<4x4xf32>) outs(%alloc_1 : memref<2x4xf32>)
    %subview_2 = memref.subview %alloc[%arg2, 0] [2, 4] [1, 1] : memref<4x4xf32> to memref<2x4xf32, strided<[4, 1], offset: ?>>
    memref.copy %alloc_1, %subview_2 : memref<2x4xf32> to memref<2x4xf32, strided<[4, 1], offset: ?>>
  }
  return %alloc : memref<4x4xf32>
}
func.func private @printMemrefF32(memref<*xf32>)
func.func private @seed(%m: memref<?xf32>, %k: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %m, %c0 : memref<?xf32>
  scf.for %i = %c0 to %n step %c1 {
    %j = affine.apply affine_map<(i)[k] -> ((i * 5 + k * 3) mod 7 - 3)>(%i)[%k]
    %w = arith.index_cast %j : index to i32
    %v = arith.sitofp %w : i32 to f32
    memref.store %v, %m[%i] : memref<?xf32>
  }
  return
}
func.func @main() {
  %a0n = arith.constant 16 : index
  %a0k = arith.constant 0 : index
  %a0m = memref.alloc(%a0n) {alignment = 64} : memref<?xf32>
  call @seed(%a0m, %a0k) : (memref<?xf32>, index) -> ()
  %a0s = memref.reinterpret_cast %a0m to offset: [0], sizes: [4, 4], strides: [4, 1] : memref<?xf32> to memref<4x4xf32>
  %a1n = arith.constant 16 : index
  %a1k = arith.constant 1 : index
  %a1m = memref.alloc(%a1n) {alignment = 64} : memref<?xf32>
  call @seed(%a1m, %a1k) : (memref<?xf32>, index) -> ()
  %a1s = memref.reinterpret_cast %a1m to offset: [0], sizes: [4, 4], strides: [4, 1] : memref<?xf32> to memref<4x4xf32>
  %ar0 = call @f(%a0s, %a1s) : (memref<4x4xf32>, memref<4x4xf32>) -> (memref<4x4xf32>)
  %a0mu = memref.cast %a0m : memref<?xf32> to memref<*xf32>
  call @printMemrefF32(%a0mu) : (memref<*xf32>) -> ()
  %a1mu = memref.cast %a1m : memref<?xf32> to memref<*xf32>
  call @printMemrefF32(%a1mu) : (memref<*xf32>) -> ()
  %ar0u = memref.cast %ar0 : memref<4x4xf32> to memref<*xf32>
  call @printMemrefF32(%ar0u) : (memref<*xf32>) -> ()
  return
}
