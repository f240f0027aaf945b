module {
  func.func @elementwise(%arg0: tensor<2x3xf32>, %arg1: tensor<f32>, %arg2: tensor<i1>) {
    %cst = stablehlo.constant dense<1.500000e+00> : tensor<2x3xf32>
    %c = stablehlo.constant {my.note} dense<[1, 2]> : tensor<2xi32>
    %0 = stablehlo.add %arg0, %cst {my.note = 1 : i64} : tensor<2x3xf32>
    %1 = stablehlo.convert %0 : (tensor<2x3xf32>) -> tensor<2x3xi8>
    %2 = stablehlo.clamp %arg1, %arg0, %arg1 : (tensor<f32>, tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
    %3 = stablehlo.compare GE, %arg0, %0, FLOAT : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %4 = stablehlo.compare NE, %c, %c : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
    %5 = stablehlo.select %arg2, %arg0, %0 : tensor<i1>, tensor<2x3xf32>
    %6 = stablehlo.complex %arg0, %0 : tensor<2x3xcomplex<f32>>
    %7 = stablehlo.reduce_precision %arg0, format = e5m10 : tensor<2x3xf32>
    %8 = stablehlo.reshape %arg0 : (tensor<2x3xf32>) -> tensor<2x3xf32>
    %9 = stablehlo.fft %6, type = IFFT, length = [3] : (tensor<2x3xcomplex<f32>>) -> tensor<2x3xcomplex<f32>>
    %10 = chlo.erf %arg0 : tensor<2x3xf32> -> tensor<2x3xf32>
    %11 = chlo.next_after %arg0, %0 : tensor<2x3xf32>, tensor<2x3xf32> -> tensor<2x3xf32>
    %12 = chlo.broadcast_add %arg0, %arg1 {broadcast_dimensions = array<i64>} : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
    %values, %indices = chlo.top_k(%arg0, k = 2) : tensor<2x3xf32> -> (tensor<2x2xf32>, tensor<2x2xi32>)
    return
  }
  func.func @moving(%arg0: tensor<4x12xf32>, %arg1: tensor<f32>, %arg2: tensor<i32>) {
    %0 = stablehlo.iota dim = 1 : tensor<2x3xi32>
    %1 = stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<f32>) -> tensor<2xf32>
    %2 = stablehlo.slice %arg0 [0:1, 1:12:11] : (tensor<4x12xf32>) -> tensor<1x1xf32>
    %3 = stablehlo.dynamic_slice %arg0, %arg2, %arg2, sizes = [1, 2] : (tensor<4x12xf32>, tensor<i32>, tensor<i32>) -> tensor<1x2xf32>
    %4 = stablehlo.dynamic_update_slice %arg0, %3, %arg2, %arg2 : (tensor<4x12xf32>, tensor<1x2xf32>, tensor<i32>, tensor<i32>) -> tensor<4x12xf32>
    %5 = stablehlo.concatenate %2, %3, dim = 1 : (tensor<1x1xf32>, tensor<1x2xf32>) -> tensor<1x3xf32>
    %6 = stablehlo.pad %1, %arg1, low = [-1], high = [2], interior = [1] : (tensor<2xf32>, tensor<f32>) -> tensor<4xf32>
    %7 = stablehlo.reverse %arg0, dims = [0, 1] : tensor<4x12xf32>
    %8 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<4x12xf32>) -> tensor<12x4xf32>
    %9 = stablehlo.get_dimension_size %arg0, dim = 0 : (tensor<4x12xf32>) -> tensor<i32>
    %10 = stablehlo.tuple %arg1, %arg2 : tuple<tensor<f32>, tensor<i32>>
    %11 = stablehlo.get_tuple_element %10[1] : (tuple<tensor<f32>, tensor<i32>>) -> tensor<i32>
    %12:2 = stablehlo.optimization_barrier %arg1, %arg2 : tensor<f32>, tensor<i32>
    return
  }
  func.func @products(%arg0: tensor<2x3x3xf32>, %arg1: tensor<3x3xf32>) {
    %0 = stablehlo.dot %arg1, %arg1, precision = [HIGH, DEFAULT] : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %1 = stablehlo.dot_general %arg0, %arg0, batching_dims = [0] x [0], contracting_dims = [2] x [1] : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
    %2 = stablehlo.dot_general %arg1, %arg1, contracting_dims = [] x [], algorithm = <lhs_precision_type = bf16, rhs_precision_type = bf16, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1, allow_imprecise_accumulation = false> : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3x3x3xf32>
    %3 = stablehlo.convolution(%arg0, %arg0) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2], pad = [[0, 1]], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x2x3xf32>
    %4 = stablehlo.cholesky %arg1, lower = true : tensor<3x3xf32>
    return
  }
  func.func @effects(%arg0: tensor<2xui64>) {
    %0 = stablehlo.create_token : !stablehlo.token
    %1 = stablehlo.after_all %0, %0 : !stablehlo.token
    %2 = stablehlo.custom_call @"my call"(%1) {has_side_effect = true} : (!stablehlo.token) -> !stablehlo.token
    stablehlo.composite "my.op" %arg0 {decomposition = @effects, version = 1 : i32} : (tensor<2xui64>) -> ()
    %output_state, %output = stablehlo.rng_bit_generator %arg0, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, tensor<4xui32>)
    return
  }
  func.func @regions(%arg0: tensor<4xf32>, %arg1: tensor<f32>, %arg2: tensor<i1>) {
    %0 = stablehlo.reduce(%arg0 init: %arg1) applies stablehlo.maximum across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
    %1:2 = stablehlo.reduce(%arg0 init: %arg1), (%arg0 init: %0) across dimensions = [0] : (tensor<4xf32>, tensor<4xf32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
     reducer(%arg3: tensor<f32>, %arg5: tensor<f32>) (%arg4: tensor<f32>, %arg6: tensor<f32>)  {
      %4 = stablehlo.subtract %arg3, %arg5 : tensor<f32>
      stablehlo.return %4, %arg6 : tensor<f32>, tensor<f32>
    }
    %2 = stablehlo.reduce(%arg0 init: %arg1) across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
     reducer(%arg3: tensor<f32>, %arg4: tensor<f32>)  {
      %4 = stablehlo.add %arg4, %arg4 : tensor<f32>
      stablehlo.return %4 : tensor<f32>
    }
    %3 = stablehlo.while(%iterArg = %arg2) : tensor<i1> attributes {my.note}
    cond {
      stablehlo.return %iterArg : tensor<i1>
    } do {
      %4 = stablehlo.while(%iterArg_0 = %iterArg) : tensor<i1>
      cond {
        stablehlo.return %iterArg_0 : tensor<i1>
      } do {
        stablehlo.return %iterArg : tensor<i1>
      }
      stablehlo.return %4 : tensor<i1>
    }
    return
  }
}
