// The source is a constant global with one repeated value, so the copy can become a fill.
memref.global "private" constant @__constant_2x2xf32 : memref<2x2xf32> = dense<0.000000e+00> {alignment = 64 : i64}
func.func @f(%arg0: memref<2x3xf32>, %arg1: memref<3x2xf32>) -> memref<2x2xf32> {
  %0 = memref.get_global @__constant_2x2xf32 : memref<2x2xf32>
  %alloc = memref.alloc() {alignment = 64 : i64} : memref<2x2xf32>
  memref.copy %0, %alloc : memref<2x2xf32> to memref<2x2xf32>
  linalg.matmul ins(%arg0, %arg1 : memref<2x3xf32>, memref<3x2xf32>) outs(%alloc : memref<2x2xf32>)
  return %alloc : memref<2x2xf32>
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
  %a0n = arith.constant 6 : index
  %a0k = arith.constant 0 : index
  %a0m = memref.alloc(%a0n) {alignment = 64} : memref<?xf32>
  call @seed(%a0m, %a0k) : (memref<?xf32>, index) -> ()
  %a0s = memref.reinterpret_cast %a0m to offset: [0], sizes: [2, 3], strides: [3, 1] : memref<?xf32> to memref<2x3xf32>
  %a1n = arith.constant 6 : index
  %a1k = arith.constant 1 : index
  %a1m = memref.alloc(%a1n) {alignment = 64} : memref<?xf32>
  call @seed(%a1m, %a1k) : (memref<?xf32>, index) -> ()
  %a1s = memref.reinterpret_cast %a1m to offset: [0], sizes: [3, 2], strides: [2, 1] : memref<?xf32> to memref<3x2xf32>
  %ar0 = call @f(%a0s, %a1s) : (memref<2x3xf32>, memref<3x2xf32>) -> (memref<2x2xf32>)
  %a0mu = memref.cast %a0m : memref<?xf32> to memref<*xf32>
  call @printMemrefF32(%a0mu) : (memref<*xf32>) -> ()
  %a1mu = memref.cast %a1m : memref<?xf32> to memref<*xf32>
  call @printMemrefF32(%a1mu) : (memref<*xf32>) -> ()
  %ar0u = memref.cast %ar0 : memref<2x2xf32> to memref<*xf32>
  call @printMemrefF32(%ar0u) : (memref<*xf32>) -> ()
  return
}
