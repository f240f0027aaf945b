// The result of an scf.if is copied to the output argument. Each branch can write there directly.
func.func @f(%arg0: memref<4xf32>, %arg1: i1, %arg2: memref<4xf32>) {
  %0 = scf.if %arg1 -> (memref<4xf32, strided<[?], offset: ?>>) {
    %alloc_0 = memref.alloc() {alignment = 64 : i64} : memref<4xf32>
    linalg.mul ins(%arg0, %arg0 : memref<4xf32>, memref<4xf32>) outs(%alloc_0 : memref<4xf32>)
    %cast = memref.cast %alloc_0 : memref<4xf32> to memref<4xf32, strided<[?], offset: ?>>
    scf.yield %cast : memref<4xf32, strided<[?], offset: ?>>
  } else {
    %alloc_0 = memref.alloc() {alignment = 64 : i64} : memref<4xf32>
    linalg.add ins(%arg0, %arg0 : memref<4xf32>, memref<4xf32>) outs(%alloc_0 : memref<4xf32>)
    %cast = memref.cast %alloc_0 : memref<4xf32> to memref<4xf32, strided<[?], offset: ?>>
    scf.yield %cast : memref<4xf32, strided<[?], offset: ?>>
  }
  %alloc = memref.alloc() {alignment = 64 : i64} : memref<4xf32>
  memref.copy %0, %alloc : memref<4xf32, strided<[?], offset: ?>> to memref<4xf32>
  memref.copy %alloc, %arg2 : memref<4xf32> to memref<4xf32>
  return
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
  %true0n = arith.constant 4 : index
  %true0k = arith.constant 0 : index
  %true0m = memref.alloc(%true0n) {alignment = 64} : memref<?xf32>
  call @seed(%true0m, %true0k) : (memref<?xf32>, index) -> ()
  %true0s = memref.reinterpret_cast %true0m to offset: [0], sizes: [4], strides: [1] : memref<?xf32> to memref<4xf32>
  %true1 = arith.constant true
  %true2n = arith.constant 4 : index
  %true2k = arith.constant 2 : index
  %true2m = memref.alloc(%true2n) {alignment = 64} : memref<?xf32>
  call @seed(%true2m, %true2k) : (memref<?xf32>, index) -> ()
  %true2s = memref.reinterpret_cast %true2m to offset: [0], sizes: [4], strides: [1] : memref<?xf32> to memref<4xf32>
  call @f(%true0s, %true1, %true2s) : (memref<4xf32>, i1, memref<4xf32>) -> ()
  %true0mu = memref.cast %true0m : memref<?xf32> to memref<*xf32>
  call @printMemrefF32(%true0mu) : (memref<*xf32>) -> ()
  %true2mu = memref.cast %true2m : memref<?xf32> to memref<*xf32>
  call @printMemrefF32(%true2mu) : (memref<*xf32>) -> ()
  %false0n = arith.constant 4 : index
  %false0k = arith.constant 0 : index
  %false0m = memref.alloc(%false0n) {alignment = 64} : memref<?xf32>
  call @seed(%false0m, %false0k) : (memref<?xf32>, index) -> ()
  %false0s = memref.reinterpret_cast %false0m to offset: [0], sizes: [4], strides: [1] : memref<?xf32> to memref<4xf32>
  %false1 = arith.constant false
  %false2n = arith.constant 4 : index
  %false2k = arith.constant 2 : index
  %false2m = memref.alloc(%false2n) {alignment = 64} : memref<?xf32>
  call @seed(%false2m, %false2k) : (memref<?xf32>, index) -> ()
  %false2s = memref.reinterpret_cast %false2m to offset: [0], sizes: [4], strides: [1] : memref<?xf32> to memref<4xf32>
  call @f(%false0s, %false1, %false2s) : (memref<4xf32>, i1, memref<4xf32>) -> ()
  %false0mu = memref.cast %false0m : memref<?xf32> to memref<*xf32>
  call @printMemrefF32(%false0mu) : (memref<*xf32>) -> ()
  %false2mu = memref.cast %false2m : memref<?xf32> to memref<*xf32>
  call @printMemrefF32(%false2mu) : (memref<*xf32>) -> ()
  return
}
