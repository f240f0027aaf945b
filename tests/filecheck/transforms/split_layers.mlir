// RUN: xdsl-opt %s --split-input-file -p 'tfl-split-layers{max-extra-work=0.5}' | filecheck %s
// RUN: kernelgen-opt %s --split-input-file --tfl-split-layers=max-extra-work=0.5 --remarks --verify-diagnostics --check

// The strips share the weights. The pooling of the first has one row too many, which saw padding.
// CHECK-LABEL: func @strips
// CHECK:      %[[X0:.*]] = "tfl.slice"(%x, {{.*}} -> tensor<1x3x64x1xf32>
// CHECK-NEXT: %[[W0:.*]] = "tfl.conv_2d"(%[[X0]], %w, %b) {{.*}} -> tensor<1x3x64x16xf32>
// CHECK-NEXT: %[[P0:.*]] = "tfl.max_pool_2d"(%[[W0]]) {{.*}} -> tensor<1x3x1x16xf32>
// CHECK:      %[[Y0:.*]] = "tfl.slice"(%[[P0]], {{.*}} -> tensor<1x2x1x16xf32>
// CHECK:      %[[X1:.*]] = "tfl.slice"(%x, {{.*}} -> tensor<1x3x64x1xf32>
// CHECK-NEXT: "tfl.conv_2d"(%[[X1]], %w, %b)
// CHECK:      %[[Y:.*]] = "tfl.concatenation"(%[[Y0]], %{{[^,]*}}) {{.*}} -> tensor<1x4x1x16xf32>
// CHECK-NEXT: return %[[Y]]
func.func @strips(%x: tensor<1x4x64x1xf32>, %w: tensor<16x1x1x1xf32>, %b: tensor<16xf32>) -> tensor<1x4x1x16xf32> {
  // expected-remark @below {{split: the 2 layers up to 'tfl.max_pool_2d'}}
  // expected-remark @below {{not split further}}
  %wide = "tfl.conv_2d"(%x, %w, %b) <{dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32}> : (tensor<1x4x64x1xf32>, tensor<16x1x1x1xf32>, tensor<16xf32>) -> tensor<1x4x64x16xf32>
  %y = "tfl.max_pool_2d"(%wide) <{filter_height = 3 : i32, filter_width = 64 : i32, fused_activation_function = "NONE", padding = "SAME", stride_h = 1 : i32, stride_w = 64 : i32}> : (tensor<1x4x64x16xf32>) -> tensor<1x4x1x16xf32>
  return %y : tensor<1x4x1x16xf32>
}

// -----

// CHECK-LABEL: func @softmax
// CHECK-NOT: tfl.slice
func.func @softmax(%x: tensor<1x64x64x4xf32>) -> tensor<1x64x64x4xf32> {
  // expected-remark @below {{131.1 kB are live at the peak, and 'tfl.softmax' cannot run in strips of rows}}
  %y = "tfl.softmax"(%x) <{beta = 1.0 : f32}> : (tensor<1x64x64x4xf32>) -> tensor<1x64x64x4xf32>
  return %y : tensor<1x64x64x4xf32>
}

// -----

// expected-remark @below {{nothing split: its tensor 'arg0' has a dynamic shape}}
module {
  func.func @dynamic(%x: tensor<1x?x64x4xf32>) -> tensor<1x?x64x4xf32> {
    %y = "tfl.relu"(%x) : (tensor<1x?x64x4xf32>) -> tensor<1x?x64x4xf32>
    return %y : tensor<1x?x64x4xf32>
  }
}
