// Each iteration overwrites a scratch buffer and yields a copy. It can write the yielded buffer.
func.func @f(%arg0: memref<3x4xf32>, %arg1: memref<4xf32>) -> memref<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %cst = arith.constant 0.000000e+00 : f32
  %alloc = memref.alloc() {alignment = 64 : i64} : memref<4xf32>
  %0 = scf.for %arg2 = %c0 to %c3 step %c1 iter_args(%arg3 = %arg1) -> (memref<4xf32>) {
    %1 = vector.transfer_read %arg0[%arg2, %c0], %cst {in_bounds = [true]} : memref<3x4xf32>, vector<4xf32>
    %2 = vector.transfer_read %arg3[%c0], %cst {in_bounds = [true]} : memref<4xf32>, vector<4xf32>
    %3 = arith.addf %2, %1 : vector<4xf32>
    vector.transfer_write %3, %alloc[%c0] {in_bounds = [true]} : vector<4xf32>, memref<4xf32>
    %alloc_0 = memref.alloc() {alignment = 64 : i64} : memref<4xf32>
    memref.copy %alloc, %alloc_0 : memref<4xf32> to memref<4xf32>
    scf.yield %alloc_0 : memref<4xf32>
  }
  return %0 : memref<4xf32>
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
  %a0n = arith.constant 12 : index
  %a0k = arith.constant 0 : index
  %a0m = memref.alloc(%a0n) {alignment = 64} : memref<?xf32>
  call @seed(%a0m, %a0k) : (memref<?xf32>, index) -> ()
  %a0s = memref.reinterpret_cast %a0m to offset: [0], sizes: [3, 4], strides: [4, 1] : memref<?xf32> to memref<3x4xf32>
  %a1n = arith.constant 4 : index
  %a1k = arith.constant 1 : index
  %a1m = memref.alloc(%a1n) {alignment = 64} : memref<?xf32>
  call @seed(%a1m, %a1k) : (memref<?xf32>, index) -> ()
  %a1s = memref.reinterpret_cast %a1m to offset: [0], sizes: [4], strides: [1] : memref<?xf32> to memref<4xf32>
  %ar0 = call @f(%a0s, %a1s) : (memref<3x4xf32>, memref<4xf32>) -> (memref<4xf32>)
  %a0mu = memref.cast %a0m : memref<?xf32> to memref<*xf32>
  call @printMemrefF32(%a0mu) : (memref<*xf32>) -> ()
  %a1mu = memref.cast %a1m : memref<?xf32> to memref<*xf32>
  call @printMemrefF32(%a1mu) : (memref<*xf32>) -> ()
  %ar0u = memref.cast %ar0 : memref<4xf32> to memref<*xf32>
  call @printMemrefF32(%ar0u) : (memref<*xf32>) -> ()
  return
}
