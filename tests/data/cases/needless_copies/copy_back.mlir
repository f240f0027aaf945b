// A loop computes its next state elementwise and copies it back. It can update the state in place.
func.func @f(%arg0: memref<4xf32>, %arg1: index) -> (memref<4xf32>, memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %cst = arith.constant 0.000000e+00 : f32
  %cst_0 = arith.constant -1.000000e+00 : f32
  %alloc = memref.alloc() {alignment = 64 : i64} : memref<4xf32>
  %alloc_1 = memref.alloc() {alignment = 64 : i64} : memref<4xf32>
  linalg.fill ins(%cst_0 : f32) outs(%alloc : memref<4xf32>)
  linalg.fill ins(%cst : f32) outs(%alloc_1 : memref<4xf32>)
  scf.for %arg2 = %c0 to %arg1 step %c1 {
    %alloc_2 = memref.alloc() {alignment = 64 : i64} : memref<4xf32>
    linalg.max ins(%alloc, %arg0 : memref<4xf32>, memref<4xf32>) outs(%alloc_2 : memref<4xf32>)
    linalg.add ins(%alloc_1, %alloc_2 : memref<4xf32>, memref<4xf32>) outs(%alloc_1 : memref<4xf32>)
    memref.copy %alloc_2, %alloc : memref<4xf32> to memref<4xf32>
  }
  return %alloc, %alloc_1 : memref<4xf32>, memref<4xf32>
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
  %a0n = arith.constant 4 : index
  %a0k = arith.constant 0 : index
  %a0m = memref.alloc(%a0n) {alignment = 64} : memref<?xf32>
  call @seed(%a0m, %a0k) : (memref<?xf32>, index) -> ()
  %a0s = memref.reinterpret_cast %a0m to offset: [0], sizes: [4], strides: [1] : memref<?xf32> to memref<4xf32>
  %a1 = arith.constant 3 : index
  %ar0, %ar1 = call @f(%a0s, %a1) : (memref<4xf32>, index) -> (memref<4xf32>, memref<4xf32>)
  %a0mu = memref.cast %a0m : memref<?xf32> to memref<*xf32>
  call @printMemrefF32(%a0mu) : (memref<*xf32>) -> ()
  %ar0u = memref.cast %ar0 : memref<4xf32> to memref<*xf32>
  call @printMemrefF32(%ar0u) : (memref<*xf32>) -> ()
  %ar1u = memref.cast %ar1 : memref<4xf32> to memref<*xf32>
  call @printMemrefF32(%ar1u) : (memref<*xf32>) -> ()
  return
}
