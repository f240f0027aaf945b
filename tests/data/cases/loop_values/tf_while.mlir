module attributes {tf.versions = {bad_consumers = [], min_consumer = 0 : i32, producer = 2474 : i32}} {
  func.func @__inference_f_76(%arg0: tensor<4xf32> {tf._user_specified_name = "x"}, %arg1: tensor<4xf32> {tf._user_specified_name = "w"}) -> (tensor<4xf32>, tensor<i32>) attributes {allow_soft_placement = false, tf.entry_function = {control_outputs = "", inputs = "x,w", outputs = "identity_RetVal,identity_1_RetVal"}} {
    %cst = "tf.Const"() <{value = dense<[1.000000e+00, 2.000000e+00, 3.000000e+00, 4.000000e+00]> : tensor<4xf32>}> {device = ""} : () -> tensor<4xf32>
    %cst_0 = "tf.Const"() <{value = dense<0> : tensor<i32>}> {device = ""} : () -> tensor<i32>
    %cst_1 = "tf.Const"() <{value = dense<1> : tensor<i32>}> {device = ""} : () -> tensor<i32>
    %cst_2 = "tf.Const"() <{value = dense<5> : tensor<i32>}> {device = ""} : () -> tensor<i32>
    %cst_3 = "tf.Const"() <{value = dense<-1> : tensor<i32>}> {device = ""} : () -> tensor<i32>
    %cst_4 = "tf.Const"() <{value = dense<0.000000e+00> : tensor<f32>}> {device = ""} : () -> tensor<f32>
    %0:10 = "tf.While"(%cst_0, %cst_3, %cst_0, %arg0, %cst_0, %cst_4, %cst_2, %arg1, %cst, %cst_1) <{body = @while_body_210, cond = @while_cond_200, is_stateless = true, parallel_iterations = 10 : i64, shape_invariant}> {T = [i32, i32, i32, f32, i32, f32, i32, f32, f32, i32], _lower_using_switch_merge = true, _num_original_outputs = 10 : i64, _read_only_resource_inputs = [], device = "", output_shapes = [#tf_type.shape<>, #tf_type.shape<>, #tf_type.shape<>, #tf_type.shape<4>, #tf_type.shape<>, #tf_type.shape<>, #tf_type.shape<>, #tf_type.shape<4>, #tf_type.shape<4>, #tf_type.shape<>]} : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<4xf32>, tensor<i32>, tensor<f32>, tensor<i32>, tensor<4xf32>, tensor<4xf32>, tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<i32>, tensor<4xf32>, tensor<i32>, tensor<f32>, tensor<i32>, tensor<4xf32>, tensor<4xf32>, tensor<i32>)
    %1 = "tf.Identity"(%0#3) {device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %2 = "tf.Identity"(%0#4) {device = ""} : (tensor<i32>) -> tensor<i32>
    return %1, %2 : tensor<4xf32>, tensor<i32>
  }
  func.func private @while_body_210(%arg0: tensor<i32> {tf._user_specified_name = "while/loop_counter"}, %arg1: tensor<i32> {tf._user_specified_name = "while/maximum_iterations"}, %arg2: tensor<i32>, %arg3: tensor<4xf32>, %arg4: tensor<i32>, %arg5: tensor<f32>, %arg6: tensor<i32> {tf._user_specified_name = "range/limit"}, %arg7: tensor<4xf32> {tf._user_specified_name = "w"}, %arg8: tensor<4xf32> {tf._user_specified_name = "Const"}, %arg9: tensor<i32> {tf._user_specified_name = "range/delta"}) -> (tensor<i32>, tensor<i32>, tensor<i32>, tensor<4xf32>, tensor<i32>, tensor<f32>, tensor<i32>, tensor<4xf32>, tensor<4xf32>, tensor<i32>) attributes {tf._construction_context = "kEagerRuntime"} {
    %cst = "tf.Const"() <{value = dense<1.000000e+00> : tensor<f32>}> {device = ""} : () -> tensor<f32>
    %cst_0 = "tf.Const"() <{value = dense<1> : tensor<i32>}> {device = ""} : () -> tensor<i32>
    %0 = "tf.AddV2"(%arg2, %arg9) {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %1 = "tf.Identity"(%0) {device = ""} : (tensor<i32>) -> tensor<i32>
    %2 = "tf.Mul"(%arg3, %arg7) {device = ""} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %3 = "tf.AddV2"(%2, %arg8) {device = ""} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %4 = "tf.Tanh"(%3) {device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %5 = "tf.Identity"(%4) {device = ""} : (tensor<4xf32>) -> tensor<4xf32>
    %6 = "tf.AddV2"(%arg4, %cst_0) {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %7 = "tf.Identity"(%6) {device = ""} : (tensor<i32>) -> tensor<i32>
    %8 = "tf.AddV2"(%arg5, %cst) {device = ""} : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %9 = "tf.Identity"(%8) {device = ""} : (tensor<f32>) -> tensor<f32>
    %10 = "tf.AddV2"(%arg0, %cst_0) {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %11 = "tf.Identity"(%10) {device = ""} : (tensor<i32>) -> tensor<i32>
    %12 = "tf.Identity"(%arg1) {device = ""} : (tensor<i32>) -> tensor<i32>
    return %11, %12, %1, %5, %7, %9, %arg6, %arg7, %arg8, %arg9 : tensor<i32>, tensor<i32>, tensor<i32>, tensor<4xf32>, tensor<i32>, tensor<f32>, tensor<i32>, tensor<4xf32>, tensor<4xf32>, tensor<i32>
  }
  func.func private @while_cond_200(%arg0: tensor<i32> {tf._user_specified_name = "while/loop_counter"}, %arg1: tensor<i32> {tf._user_specified_name = "while/maximum_iterations"}, %arg2: tensor<i32>, %arg3: tensor<4xf32>, %arg4: tensor<i32>, %arg5: tensor<f32>, %arg6: tensor<i32> {tf._user_specified_name = "range/limit"}, %arg7: tensor<4xf32>, %arg8: tensor<4xf32>, %arg9: tensor<i32>) -> tensor<i1> attributes {tf._construction_context = "kEagerRuntime"} {
    %0 = "tf.Less"(%arg2, %arg6) {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %1 = "tf.Identity"(%0) {device = ""} : (tensor<i1>) -> tensor<i1>
    return %1 : tensor<i1>
  }
}
