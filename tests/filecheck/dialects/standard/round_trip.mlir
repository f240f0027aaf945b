// What mlir-opt prints comes back the same, from the custom form and from the generic one.
// RUN: grep -v '^//' %s > %t.mlir
// RUN: kernelgen-opt %s | diff - %t.mlir
// RUN: kernelgen-opt %s -mlir-print-op-generic | kernelgen-opt -print-op-custom | diff - %t.mlir
#map = affine_map<()[s0] -> (0, s0 - 1)>
#map1 = affine_map<(d0)[s0] -> (d0 * s0 - 3)>
#map2 = affine_map<(d0) -> (d0 - (d0 ceildiv 3) * 2, 4)>
#map3 = affine_map<(d0, d1, d2) -> (d2, d0)>
#map4 = affine_map<(d0, d1, d2) -> (d2, d1)>
#map5 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map6 = affine_map<(d0) -> (d0)>
#map7 = affine_map<(d0, d1) -> (d0)>
#map8 = affine_map<(d0) -> ()>
#set = affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 mod 2 == 0)>
module {
  memref.global @public : memref<2xf32> = uninitialized
  memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]> {alignment = 64 : i64}
  memref.global "private" @external : memref<4xi8>
  func.func private @declared(i32 {my.note}, f32) -> (i32 {my.result = 1 : i32})
  func.func @memrefs(%arg0: memref<4x4xf32>, %arg1: memref<?xf32>, %arg2: memref<*xf32>, %arg3: index, %arg4: f32, %arg5: memref<1xi32>, %arg6: memref<64xi8>) attributes {no_inline} {
    %alloc = memref.alloc(%arg3) {alignment = 16 : i64} : memref<?x2xf32, 1>
    %alloca = memref.alloca() : memref<4xf32>
    memref.copy %arg1, %alloca : memref<?xf32> to memref<4xf32>
    memref.copy %arg2, %alloca : memref<*xf32> to memref<4xf32>
    %cast = memref.cast %arg0 : memref<4x4xf32> to memref<?x?xf32, strided<[?, 1], offset: ?>>
    %0 = memref.rank %arg2 : memref<*xf32>
    %intptr = memref.extract_aligned_pointer_as_index %arg0 : memref<4x4xf32> -> index
    %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %arg0 : memref<4x4xf32> -> memref<f32>, index, index, index, index, index
    %subview = memref.subview %arg0[%arg3, 1] [1, 2] [1, 1] : memref<4x4xf32> to memref<2xf32, strided<[1], offset: ?>>
    %transpose = memref.transpose %arg0 (d0, d1) -> (d1, d0) : memref<4x4xf32> to memref<4x4xf32, strided<[1, 4]>>
    %reshape = memref.reshape %arg0(%arg5) : (memref<4x4xf32>, memref<1xi32>) -> memref<16xf32>
    %1 = memref.realloc %arg1(%arg3) : memref<?xf32> to memref<?xf32>
    %view = memref.view %arg6[%arg3][%arg3] : memref<64xi8> to memref<?xf32>
    %reinterpret_cast = memref.reinterpret_cast %arg1 to offset: [0], sizes: [%arg3], strides: [%arg3] : memref<?xf32> to memref<?xf32, strided<[?]>>
    %expand_shape = memref.expand_shape %arg1 [[0, 1]] output_shape [%arg3, 2] : memref<?xf32> into memref<?x2xf32>
    %assume_align = memref.assume_alignment %arg0, 64 : memref<4x4xf32>
    %memspacecast = memref.memory_space_cast %alloc : memref<?x2xf32, 1> to memref<?x2xf32>
    %2 = memref.load %arg0[%arg3, %arg3] {alignment = 4 : i64, nontemporal = true} : memref<4x4xf32>
    %3 = memref.atomic_rmw maximumf %arg4, %alloca[%arg3] : (f32, memref<4xf32>) -> f32
    %4 = memref.generic_atomic_rmw %alloca[%arg3] : memref<4xf32> {
    ^bb0(%arg7: f32):
      memref.atomic_yield %arg7 : f32
    }
    %5 = memref.alloca_scope  -> (f32) {
      memref.alloca_scope.return %arg4 : f32
    }
    %6:2 = memref.distinct_objects %arg0, %arg1 : memref<4x4xf32>, memref<?xf32>
    memref.prefetch %alloca[%arg3], write, locality<2>, data : memref<4xf32>
    %7 = memref.get_global @public : memref<2xf32>
    memref.dealloc %alloc : memref<?x2xf32, 1>
    return
  }
  func.func @scalars(%arg0: i32, %arg1: f32, %arg2: vector<2xi1>, %arg3: vector<2xf32>, %arg4: complex<f32>) -> i1 {
    %0 = arith.addi %arg0, %arg0 overflow<nsw, nuw> : i32
    %1 = arith.divsi %arg0, %arg0 exact : i32
    %2 = arith.mulf %arg1, %arg1 fastmath<nnan,ninf> : f32
    %3 = arith.truncf %arg1 toward_zero : f32 to f16
    %4 = arith.trunci %arg0 overflow<nsw> : i32 to i8
    %5 = arith.select %arg2, %arg3, %arg3 : vector<2xi1>, vector<2xf32>
    %sum, %overflow = arith.addui_extended %arg0, %arg0 : i32, i1
    %6 = arith.cmpf uno, %arg1, %arg1 : f32
    %7 = math.fpowi %arg1, %arg0 : f32, i32
    %8 = math.isnan %arg1 : f32
    %c-1_i8 = arith.constant -1 : i8
    %9 = complex.abs %arg4 : complex<f32>
    %idx3 = index.constant 3
    %10 = index.divu %idx3, %idx3
    %11 = ub.poison : i32
    %f = constant @declared : (i32, f32) -> i32
    %12 = call_indirect %f(%arg0, %arg1) : (i32, f32) -> i32
    %13 = builtin.unrealized_conversion_cast %arg0 : i32 to i64
    cf.assert %6, "a \22b\22"
    cf.switch %arg0 : i32, [
      default: ^bb1,
      1: ^bb2(%arg0 : i32),
      2: ^bb1
    ]
  ^bb1:  // 4 preds: ^bb0, ^bb0, ^bb1, ^bb3
    cf.cond_br %6 weights([1, 9]), ^bb1, ^bb2(%0 : i32)
  ^bb2(%14: i32):  // 2 preds: ^bb0, ^bb1
    return %6 : i1
  ^bb3:  // no predecessors
    cf.br ^bb1
  }
  func.func @loops(%arg0: index, %arg1: i32, %arg2: i1, %arg3: f32, %arg4: memref<?x?xf32>, %arg5: tensor<8xf32>) {
    scf.for unsigned %arg6 = %arg1 to %arg1 step %arg1  : i32 {
    }
    %0 = scf.while (%arg6 = %arg3) : (f32) -> f32 {
      scf.condition(%arg2) %arg6 : f32
    } do {
    ^bb0(%arg6: f32):
      scf.yield %arg6 : f32
    } attributes {my.note}
    %1 = scf.parallel (%arg6, %arg7) = (%arg0, %arg0) to (%arg0, %arg0) step (%arg0, %arg0) init (%arg3) -> f32 {
      scf.reduce(%arg3 : f32) {
      ^bb0(%arg8: f32, %arg9: f32):
        scf.reduce.return %arg8 : f32
      }
    }
    scf.parallel (%arg6) = (%arg0) to (%arg0) step (%arg0) {
      scf.reduce 
    }
    scf.forall (%arg6, %arg7) in (4, %arg0) {
    }
    %2 = scf.forall (%arg6) = (1) to (%arg0) step (2) shared_outs(%arg7 = %arg5) -> (tensor<8xf32>) {
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %arg5 into %arg7[0] [8] [1] : tensor<8xf32> into tensor<8xf32>
      }
    }
    %3 = scf.execute_region -> f32 {
      scf.yield %arg3 : f32
    }
    %4 = scf.index_switch %arg0 -> f32 
    case 2 {
      scf.yield %arg3 : f32
    }
    default {
      scf.yield %0 : f32
    }
    %5 = affine.for %arg6 = max #map()[%arg0] to %arg0 step 2 iter_args(%arg7 = %arg3) -> (f32) {
      %9 = affine.load %arg4[%arg6 * 2 + symbol(%arg0) floordiv 4, -%arg6 + 7] : memref<?x?xf32>
      affine.if #set(%arg6)[%arg0] {
        affine.store %9, %arg4[%arg6, %arg6] : memref<?x?xf32>
      } else {
        %11 = affine.apply #map1(%arg6)[%arg0]
      }
      %10 = affine.vector_load %arg4[%arg6, 0] : memref<?x?xf32>, vector<2xf32>
      affine.yield %9 : f32
    }
    %6 = affine.parallel (%arg6, %arg7) = (0, max(0, symbol(%arg0))) to (symbol(%arg0), 8) step (1, 2) reduce ("addf") -> (f32) {
      affine.yield %arg3 : f32
    }
    %7 = affine.min #map2(%arg0)
    %8:2 = affine.delinearize_index %arg0 into (4, %arg0) : index, index
    return
  }
  func.func @structured(%arg0: memref<4x4xi8>, %arg1: memref<4xi8>, %arg2: memref<4xi32>, %arg3: memref<4xf32>, %arg4: memref<f32>, %arg5: memref<4x4xf32>, %arg6: tensor<1x4x4x1xf32>, %arg7: tensor<1x1xf32>, %arg8: i32) {
    linalg.matvec ins(%arg0, %arg1 : memref<4x4xi8>, memref<4xi8>) outs(%arg2 : memref<4xi32>)
    linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%arg0, %arg0 : memref<4x4xi8>, memref<4x4xi8>) outs(%arg5 : memref<4x4xf32>)
    linalg.matmul indexing_maps = [#map3, #map4, #map5] ins(%arg5, %arg5 : memref<4x4xf32>, memref<4x4xf32>) outs(%arg5 : memref<4x4xf32>)
    linalg.quantized_matmul ins(%arg0, %arg0, %arg8, %arg8 : memref<4x4xi8>, memref<4x4xi8>, i32, i32) outs(%arg5 : memref<4x4xf32>)
    linalg.dot ins(%arg3, %arg3 : memref<4xf32>, memref<4xf32>) outs(%arg4 : memref<f32>)
    linalg.copy ins(%arg1 : memref<4xi8>) outs(%arg3 : memref<4xf32>)
    linalg.reciprocal ins(%arg3 : memref<4xf32>) outs(%arg3 : memref<4xf32>)
    linalg.elementwise kind=#linalg.elementwise_kind<max_signed> ins(%arg3, %arg3 : memref<4xf32>, memref<4xf32>) outs(%arg3 : memref<4xf32>)
    linalg.map { arith.addf } ins(%arg3, %arg3 : memref<4xf32>, memref<4xf32>) outs(%arg3 : memref<4xf32>)
    linalg.reduce { arith.maximumf } ins(%arg3 : memref<4xf32>) outs(%arg4 : memref<f32>) dimensions = [0] 
    linalg.reduce ins(%arg3, %arg3 : memref<4xf32>, memref<4xf32>) outs(%arg4, %arg4 : memref<f32>, memref<f32>) dimensions = [0] 
      (%in: f32, %in_0: f32, %init: f32, %init_1: f32) {
        linalg.yield %in, %init_1 : f32, f32
      }
    linalg.broadcast ins(%arg3 : memref<4xf32>) outs(%arg5 : memref<4x4xf32>) dimensions = [0] 
    linalg.softmax dimension(0) ins(%arg3 : memref<4xf32>) outs(%arg3 : memref<4xf32>)
    %0 = linalg.pooling_nhwc_max {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%arg6, %arg7 : tensor<1x4x4x1xf32>, tensor<1x1xf32>) outs(%arg6 : tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32>
    linalg.generic {doc = "x", indexing_maps = [#map6], iterator_types = ["parallel"]} outs(%arg2 : memref<4xi32>) attrs =  {my.note} {
    ^bb0(%out: i32):
      %1 = linalg.index 0 : index
      linalg.yield %arg8 : i32
    }
    return
  }
  func.func @tensors_and_vectors(%arg0: tensor<4xf32>, %arg1: memref<4x4xf32>, %arg2: index, %arg3: f32, %arg4: vector<4xi1>, %arg5: i1) {
    %0 = bufferization.to_buffer %arg0 read_only : tensor<4xf32> to memref<4xf32, strided<[?], offset: ?>>
    %1 = bufferization.to_tensor %arg1 restrict writable : memref<4x4xf32> to tensor<4x4xf32>
    bufferization.materialize_in_destination %1 in writable %arg1 : (tensor<4x4xf32>, memref<4x4xf32>) -> ()
    %2 = bufferization.alloc_tensor() copy(%arg0) : tensor<4xf32>
    %3 = bufferization.clone %arg1 : memref<4x4xf32> to memref<4x4xf32>
    %4 = bufferization.dealloc (%3 : memref<4x4xf32>) if (%arg5) retain (%arg1 : memref<4x4xf32>)
    %padded = tensor.pad %arg0 nofold low[1] high[%arg2] {
    ^bb0(%arg6: index):
      tensor.yield %arg3 : f32
    } : tensor<4xf32> to tensor<?xf32>
    %concat = tensor.concat dim(0) %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
    %generated = tensor.generate %arg2 {
    ^bb0(%arg6: index):
      tensor.yield %arg3 : f32
    } : tensor<?xf32>
    %5 = vector.transfer_read %arg1[%arg2, %arg2], %arg3, %arg4 {permutation_map = #map7} : memref<4x4xf32>, vector<4xf32>
    vector.transfer_write %5, %arg1[%arg2, %arg2] {in_bounds = [true]} : vector<4xf32>, memref<4x4xf32>
    %6 = vector.outerproduct %5, %5 : vector<4xf32>, vector<4xf32>
    %7 = vector.contract {indexing_maps = [#map6, #map6, #map8], iterator_types = ["reduction"], kind = #vector.kind<add>} %5, %5, %arg3 : vector<4xf32>, vector<4xf32> into f32
    %8 = vector.extract %6[1, %arg2] : f32 from vector<4x4xf32>
    %9:4 = vector.to_elements %5 : vector<4xf32>
    vector.print %5 : vector<4xf32> punctuation <comma>
    vector.print str "done"
    %10 = gpu.wait async
    %memref, %asyncToken = gpu.alloc async [%10] (%arg2) : memref<?x4xf32>
    %11 = gpu.memcpy async [%asyncToken] %memref, %arg1 : memref<?x4xf32>, memref<4x4xf32>
    gpu.memcpy  %arg1, %memref : memref<4x4xf32>, memref<?x4xf32>
    %memref_0 = gpu.alloc  host_shared () : memref<4xf32>
    gpu.dealloc  %memref_0 : memref<4xf32>
    %thread_id_x = gpu.thread_id  x
    return
  }
}
