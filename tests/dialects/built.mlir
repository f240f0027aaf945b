module {
  func.func private @f(tensor<i32>) -> tensor<i32>
  func.func private @g(tensor<i32>) -> tensor<i32>
  func.func private @step(tensor<i32>) -> (tensor<i32>, i1)
  func.func @tensorflow(%arg0: tensor<i32>) {
    %cst = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
    %0 = "tf.If"(%arg0, %arg0) <{else_branch = @g, is_stateless = false, then_branch = @f}> : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %1 = "tf.IfRegion"(%arg0) <{is_stateless = false}> ({
      "tf.Yield"(%arg0) : (tensor<i32>) -> ()
    }, {
      "tf.Yield"(%arg0) : (tensor<i32>) -> ()
    }) : (tensor<i32>) -> tensor<i32>
    %2 = "tfl.pseudo_const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
    %3 = "tfl.pseudo_qconst"() <{qtype = tensor<i32>, value = dense<1> : tensor<i32>}> : () -> tensor<i32>
    %4 = "tfl.no_value"() <{value}> : () -> none
    %5 = "tfl.if"(%arg0) ({
      "tfl.yield"(%arg0) : (tensor<i32>) -> ()
    }, {
      "tfl.yield"(%arg0) : (tensor<i32>) -> ()
    }) : (tensor<i32>) -> tensor<i32>
    %6 = "tfl.while"(%arg0) ({
    ^bb0(%arg1: tensor<i32>):
      "tfl.yield"(%arg1) : (tensor<i32>) -> ()
    }, {
    ^bb0(%arg1: tensor<i32>):
      "tfl.yield"(%arg1) : (tensor<i32>) -> ()
    }) : (tensor<i32>) -> tensor<i32>
    %7 = "tf_device.cluster"() ({
      tf_device.return %arg0 : tensor<i32>
    }) : () -> tensor<i32>
    %8 = "tf_device.cluster_func"(%arg0) {func = @f} : (tensor<i32>) -> tensor<i32>
    %9 = "tf_device.launch"() ({
      tf_device.return %arg0 : tensor<i32>
    }) {device = "CPU:0"} : () -> tensor<i32>
    %10 = "tf_device.launch_func"(%arg0) {device = "CPU:0", func = @f} : (tensor<i32>) -> tensor<i32>
    %11 = "tf_device.parallel_execute"() ({
      tf_device.return %arg0 : tensor<i32>
    }, {
      tf_device.return
    }) : () -> tensor<i32>
    %12:4 = tf_device.replicate([%arg0, %arg0] as %arg1: tensor<i32>, %arg0 as %arg2: tensor<i32>) {n = 2 : i32} {
      tf_device.return %arg1, %arg2 : tensor<i32>, tensor<i32>
    }
    %13 = tf_executor.graph {
      %outputs, %control = tf_executor.island {
        tf_executor.yield %arg0 : tensor<i32>
      }
      tf_executor.fetch %outputs, %control : tensor<i32>, !tf_executor.control
    }
    return
  }
  func.func @lmhlo(%arg0: memref<i1>, %arg1: memref<f32>, %arg2: memref<f32>) {
    "lmhlo.while"(%arg0) ({
      "lmhlo.terminator"() : () -> ()
    }, {
      "lmhlo.terminator"() : () -> ()
    }) {trip_count = 3 : i64} : (memref<i1>) -> ()
    "lmhlo.case"(%arg0) ({
      "lmhlo.terminator"() : () -> ()
    }, {
      "lmhlo.terminator"() : () -> ()
    }) : (memref<i1>) -> ()
    "lmhlo.fusion"() ({
      "lmhlo.terminator"() : () -> ()
    }) : () -> ()
    "lmhlo.copy"(%arg1, %arg2) : (memref<f32>, memref<f32>) -> ()
    "lmhlo.tanh"(%arg1, %arg2) : (memref<f32>, memref<f32>) -> ()
    "lmhlo.add"(%arg1, %arg2, %arg2) : (memref<f32>, memref<f32>, memref<f32>) -> ()
    "lmhlo.dot"(%arg1, %arg1, %arg2) : (memref<f32>, memref<f32>, memref<f32>) -> ()
    "lmhlo.compare"(%arg1, %arg2, %arg0) {comparison_direction = #mhlo<comparison_direction LT>} : (memref<f32>, memref<f32>, memref<i1>) -> ()
    return
  }
  func.func @tfrt(%arg0: i1, %arg1: i32, %arg2: tensor<i32>) {
    %0 = tfrt.constant.i32 7
    %1 = tfrt.call @f(%arg2) : (tensor<i32>) -> tensor<i32>
    %2 = tfrt.while %arg0 @step(%arg2) parallel_iterations(2) : (tensor<i32>) -> (tensor<i32>)
    %3 = tfrt.repeat.i32 %arg1, %arg2 : tensor<i32> {
      tfrt.return %arg2 : tensor<i32>
    }
    %4 = tfrt.if %arg0, %arg2 : (tensor<i32>) -> (tensor<i32>)  {
      tfrt.return %arg2 : tensor<i32>
    } else  {
      tfrt.return %arg2 : tensor<i32>
    }
    %5 = tfrt.cond %arg0 @f @g(%arg2) : (tensor<i32>) -> (tensor<i32>)
    %6 = tfrt.new.chain
    %7 = tfrt.merge.chains %6, %arg1 : !tfrt.chain, i32
    tfrt.return
  }
  flow.executable private @e {
    flow.executable.export public @k workgroups(%arg0: index) -> (index, index, index) {
      flow.return %arg0, %arg0, %arg0 : index, index, index
    }
  }
  func.func @flow(%arg0: tensor<?xf32>, %arg1: index, %arg2: index, %arg3: f32) {
    %0 = flow.dispatch @e::@k[%arg2](%arg0) : (tensor<?xf32>{%arg1}) -> %arg0{%arg1}
    %1 = flow.dispatch.region[%arg2] -> (tensor<?xf32>{%arg1}) {
      flow.return %arg0 : tensor<?xf32>
    } count(%arg4: index) -> (index, index, index) {
      flow.return %arg4, %arg4, %arg4 : index, index, index
    }
    %2 = flow.dispatch.workgroups[%arg2](%arg0, %arg1) : (tensor<?xf32>{%arg1}, index) -> %arg0{%arg1} =
        (%arg4: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?xf32>>, %arg5: index) {
      %13 = flow.dispatch.tie_shape %arg4 : !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?xf32>>{%arg5}
      flow.return
    }
    %3 = flow.call @external(%arg0) : (tensor<?xf32>{%arg1}) -> %arg0{%arg1}
    %4 = flow.tensor.constant dense<1> : tensor<i32>
    %5 = flow.tensor.empty : tensor<?xf32>{%arg1}
    %6 = flow.tensor.splat %arg3 : tensor<?xf32>{%arg1}
    %7 = flow.tensor.clone %arg0 : tensor<?xf32>{%arg1}
    %8 = flow.tensor.reshape %arg0 : tensor<?xf32>{%arg1} -> tensor<?x1xf32>{%arg2}
    %9 = flow.tensor.load %arg0[%arg2] : tensor<?xf32>{%arg1}
    %10 = flow.tensor.store %arg3, %arg0[%arg2] : tensor<?xf32>{%arg1}
    %11 = flow.tensor.slice %arg0[%arg2 for %arg2] : tensor<?xf32>{%arg1} -> tensor<?xf32>{%arg2}
    %12 = flow.tensor.update %11, %arg0[%arg2] : tensor<?xf32>{%arg2} -> %arg0 as tensor<?xf32>{%arg1}
    return
  }
}
