// A partial tile is copied in and out of whole tiles. The add could work on the original views.
func.func @f(%arg0: memref<*xf32>, %arg1: memref<*xf32>, %arg2: memref<*xf32>, %arg3: index) {
  %reinterpret_cast = memref.reinterpret_cast %arg0 to offset: [0], sizes: [8], strides: [1] : memref<*xf32> to memref<8xf32, strided<[1]>>
  %alloc = memref.alloc() : memref<8xf32>
  %subview = memref.subview %reinterpret_cast[0] [%arg3] [1] : memref<8xf32, strided<[1]>> to memref<?xf32, strided<[1]>>
  %subview_0 = memref.subview %alloc[0] [%arg3] [1] : memref<8xf32> to memref<?xf32, strided<[1]>>
  memref.copy %subview, %subview_0 : memref<?xf32, strided<[1]>> to memref<?xf32, strided<[1]>>
  %reinterpret_cast_1 = memref.reinterpret_cast %arg1 to offset: [0], sizes: [8], strides: [1] : memref<*xf32> to memref<8xf32, strided<[1]>>
  %alloc_2 = memref.alloc() : memref<8xf32>
  %subview_3 = memref.subview %reinterpret_cast_1[0] [%arg3] [1] : memref<8xf32, strided<[1]>> to memref<?xf32, strided<[1]>>
  %subview_4 = memref.subview %alloc_2[0] [%arg3] [1] : memref<8xf32> to memref<?xf32, strided<[1]>>
  memref.copy %subview_3, %subview_4 : memref<?xf32, strided<[1]>> to memref<?xf32, strided<[1]>>
  linalg.add ins(%alloc, %alloc_2 : memref<8xf32>, memref<8xf32>) outs(%alloc : memref<8xf32>)
  %reinterpret_cast_5 = memref.reinterpret_cast %arg2 to offset: [0], sizes: [8], strides: [1] : memref<*xf32> to memref<8xf32, strided<[1]>>
  %subview_6 = memref.subview %reinterpret_cast_5[0] [%arg3] [1] : memref<8xf32, strided<[1]>> to memref<?xf32, strided<[1]>>
  memref.copy %subview_0, %subview_6 : memref<?xf32, strided<[1]>> to memref<?xf32, strided<[1]>>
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
  %a0n = arith.constant 32 : index
  %a0k = arith.constant 0 : index
  %a0m = memref.alloc(%a0n) {alignment = 64} : memref<?xf32>
  call @seed(%a0m, %a0k) : (memref<?xf32>, index) -> ()
  %a0s = memref.reinterpret_cast %a0m to offset: [0], sizes: [32], strides: [1] : memref<?xf32> to memref<32xf32>
  %a0 = memref.cast %a0s : memref<32xf32> to memref<*xf32>
  %a1n = arith.constant 32 : index
  %a1k = arith.constant 1 : index
  %a1m = memref.alloc(%a1n) {alignment = 64} : memref<?xf32>
  call @seed(%a1m, %a1k) : (memref<?xf32>, index) -> ()
  %a1s = memref.reinterpret_cast %a1m to offset: [0], sizes: [32], strides: [1] : memref<?xf32> to memref<32xf32>
  %a1 = memref.cast %a1s : memref<32xf32> to memref<*xf32>
  %a2n = arith.constant 32 : index
  %a2k = arith.constant 2 : index
  %a2m = memref.alloc(%a2n) {alignment = 64} : memref<?xf32>
  call @seed(%a2m, %a2k) : (memref<?xf32>, index) -> ()
  %a2s = memref.reinterpret_cast %a2m to offset: [0], sizes: [32], strides: [1] : memref<?xf32> to memref<32xf32>
  %a2 = memref.cast %a2s : memref<32xf32> to memref<*xf32>
  %a3 = arith.constant 3 : index
  call @f(%a0, %a1, %a2, %a3) : (memref<*xf32>, memref<*xf32>, memref<*xf32>, index) -> ()
  %a0mu = memref.cast %a0m : memref<?xf32> to memref<*xf32>
  call @printMemrefF32(%a0mu) : (memref<*xf32>) -> ()
  %a1mu = memref.cast %a1m : memref<?xf32> to memref<*xf32>
  call @printMemrefF32(%a1mu) : (memref<*xf32>) -> ()
  %a2mu = memref.cast %a2m : memref<?xf32> to memref<*xf32>
  call @printMemrefF32(%a2mu) : (memref<*xf32>) -> ()
  return
}
