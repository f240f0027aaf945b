#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d2, d3, d1)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1)>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
module @jit_net {
  func.func public @net(%arg0: tensor<1x128x128x3xf32>, %arg1: tensor<3x3x3x8xf32>, %arg2: tensor<3x3x8x8xf32>, %arg3: tensor<3x3x16x4xf32>) -> tensor<1x4xf32> {
    %cst = arith.constant 1.638400e+04 : f32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %0 = tensor.empty() : tensor<1x128x128x8xf32>
    %1 = linalg.fill ins(%cst_0 : f32) outs(%0 : tensor<1x128x128x8xf32>) -> tensor<1x128x128x8xf32>
    %padded = tensor.pad %arg0 low[0, 1, 1, 0] high[0, 1, 1, 0] {
    ^bb0(%arg4: index, %arg5: index, %arg6: index, %arg7: index):
      tensor.yield %cst_0 : f32
    } : tensor<1x128x128x3xf32> to tensor<1x130x130x3xf32>
    %2 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%padded, %arg1 : tensor<1x130x130x3xf32>, tensor<3x3x3x8xf32>) outs(%1 : tensor<1x128x128x8xf32>) -> tensor<1x128x128x8xf32>
    %3 = tensor.empty() : tensor<1x128x128x8xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%2 : tensor<1x128x128x8xf32>) outs(%3 : tensor<1x128x128x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %21 = arith.maximumf %in, %cst_0 : f32
      linalg.yield %21 : f32
    } -> tensor<1x128x128x8xf32>
    %5 = tensor.empty() : tensor<1x128x128x8xf32>
    %6 = linalg.fill ins(%cst_0 : f32) outs(%5 : tensor<1x128x128x8xf32>) -> tensor<1x128x128x8xf32>
    %padded_1 = tensor.pad %4 low[0, 1, 1, 0] high[0, 1, 1, 0] {
    ^bb0(%arg4: index, %arg5: index, %arg6: index, %arg7: index):
      tensor.yield %cst_0 : f32
    } : tensor<1x128x128x8xf32> to tensor<1x130x130x8xf32>
    %7 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%padded_1, %arg2 : tensor<1x130x130x8xf32>, tensor<3x3x8x8xf32>) outs(%6 : tensor<1x128x128x8xf32>) -> tensor<1x128x128x8xf32>
    %8 = tensor.empty() : tensor<1x128x128x8xf32>
    %9 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%7 : tensor<1x128x128x8xf32>) outs(%8 : tensor<1x128x128x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %21 = arith.maximumf %in, %cst_0 : f32
      linalg.yield %21 : f32
    } -> tensor<1x128x128x8xf32>
    %10 = tensor.empty() : tensor<1x128x128x16xf32>
    %inserted_slice = tensor.insert_slice %4 into %10[0, 0, 0, 0] [1, 128, 128, 8] [1, 1, 1, 1] : tensor<1x128x128x8xf32> into tensor<1x128x128x16xf32>
    %inserted_slice_2 = tensor.insert_slice %9 into %inserted_slice[0, 0, 0, 8] [1, 128, 128, 8] [1, 1, 1, 1] : tensor<1x128x128x8xf32> into tensor<1x128x128x16xf32>
    %11 = tensor.empty() : tensor<1x128x128x4xf32>
    %12 = linalg.fill ins(%cst_0 : f32) outs(%11 : tensor<1x128x128x4xf32>) -> tensor<1x128x128x4xf32>
    %padded_3 = tensor.pad %inserted_slice_2 low[0, 1, 1, 0] high[0, 1, 1, 0] {
    ^bb0(%arg4: index, %arg5: index, %arg6: index, %arg7: index):
      tensor.yield %cst_0 : f32
    } : tensor<1x128x128x16xf32> to tensor<1x130x130x16xf32>
    %13 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%padded_3, %arg3 : tensor<1x130x130x16xf32>, tensor<3x3x16x4xf32>) outs(%12 : tensor<1x128x128x4xf32>) -> tensor<1x128x128x4xf32>
    %14 = tensor.empty() : tensor<1x128x128x4xf32>
    %15 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%13 : tensor<1x128x128x4xf32>) outs(%14 : tensor<1x128x128x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %21 = arith.maximumf %in, %cst_0 : f32
      linalg.yield %21 : f32
    } -> tensor<1x128x128x4xf32>
    %16 = tensor.empty() : tensor<1x4xf32>
    %17 = linalg.fill ins(%cst_0 : f32) outs(%16 : tensor<1x4xf32>) -> tensor<1x4xf32>
    %18 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%15 : tensor<1x128x128x4xf32>) outs(%17 : tensor<1x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %21 = arith.addf %out, %in : f32
      linalg.yield %21 : f32
    } -> tensor<1x4xf32>
    %19 = tensor.empty() : tensor<1x4xf32>
    %20 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%18 : tensor<1x4xf32>) outs(%19 : tensor<1x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %21 = arith.divf %in, %cst : f32
      linalg.yield %21 : f32
    } -> tensor<1x4xf32>
    return %20 : tensor<1x4xf32>
  }
}

