// Read and written, also by way of the generic form, the text below comes back as it is.
// RUN: grep -v '^//' %s > %t
// RUN: kernelgen-opt %s | diff - %t
// RUN: kernelgen-opt %s -mlir-print-op-generic | kernelgen-opt -print-op-custom | diff - %t
#map = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d3)>
#map1 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d4, d3)>
#map2 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d4, d2)>
#map3 = affine_map<(d0, d1, d2, d3, d4) -> ()>
#map4 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2)>
module {
  func.func @extensions(%arg0: tensor<4xf32>, %arg1: tensor<4xi32>, %arg2: tensor<f32>, %arg3: tensor<i32>, %arg4: index, %arg5: tensor<1x4x4xf32>, %arg6: f32) {
    %0 = iree_linalg_ext.sort dimension(0) is_stable(true) ins(%arg0 : tensor<4xf32>) outs(%arg0 : tensor<4xf32>) {
    ^bb0(%arg7: f32, %arg8: f32):
      %8 = arith.cmpf olt, %arg7, %arg8 : f32
      iree_linalg_ext.yield %8 : i1
    } -> tensor<4xf32>
    %1 = iree_linalg_ext.scatter dimension_map = [0] unique_indices(false) ins(%arg0, %arg1 : tensor<4xf32>, tensor<4xi32>) outs(%arg0 : tensor<4xf32>) {
    ^bb0(%arg7: f32, %arg8: f32):
      iree_linalg_ext.yield %arg7 : f32
    } -> tensor<4xf32>
    %2 = iree_linalg_ext.gather dimension_map = [0] ins(%arg0, %arg1 : tensor<4xf32>, tensor<4xi32>) outs(%arg0 : tensor<4xf32>) -> tensor<4xf32>
    %3:2 = iree_linalg_ext.scan dimension(0) inclusive(true) ins(%arg0 : tensor<4xf32>) outs(%arg0, %arg2 : tensor<4xf32>, tensor<f32>) {
    ^bb0(%arg7: f32, %arg8: f32):
      iree_linalg_ext.yield %arg7 : f32
    } -> tensor<4xf32>, tensor<f32>
    %4:2 = iree_linalg_ext.topk dimension(0) ins(%arg0 : tensor<4xf32>) outs(%arg0, %arg1 : tensor<4xf32>, tensor<4xi32>) {
    ^bb0(%arg7: f32, %arg8: f32):
      %8 = arith.cmpf ogt, %arg7, %arg8 : f32
      iree_linalg_ext.yield %8 : i1
    } -> tensor<4xf32>, tensor<4xi32>
    %5:2 = iree_linalg_ext.arg_compare dimension(0) ins(%arg0 : tensor<4xf32>) outs(%arg2, %arg3 : tensor<f32>, tensor<i32>) index_base(%arg4 : index) {
    ^bb0(%arg7: f32, %arg8: f32):
      %8 = arith.cmpf ogt, %arg7, %arg8 : f32
      iree_linalg_ext.yield %8 : i1
    } -> tensor<f32>, tensor<i32>
    %6:2 = iree_linalg_ext.fft ins(%arg4 : index) outs(%arg0, %arg0 : tensor<4xf32>, tensor<4xf32>) : tensor<4xf32>, tensor<4xf32>
    %7 = iree_linalg_ext.attention <indexing_maps = [#map, #map1, #map2, #map3, #map4]> ins(%arg5, %arg5, %arg5, %arg6 : tensor<1x4x4xf32>, tensor<1x4x4xf32>, tensor<1x4x4xf32>, f32) outs(%arg5 : tensor<1x4x4xf32>) {
    ^bb0(%arg7: f32):
      iree_linalg_ext.yield %arg7 : f32
    } -> tensor<1x4x4xf32>
    return
  }
}
