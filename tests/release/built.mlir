module {
  func.func private @f(tensor<i32>) -> tensor<i32>
  func.func private @g(tensor<i32>) -> tensor<i32>
  func.func private @step(tensor<i32>) -> (tensor<i32>, i1)
  func.func @main(%arg0: tensor<i32>, %arg1: i1, %arg2: i32, %arg3: index, %arg4: memref<i1>) {
    %cst = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
    %0 = "tfl.pseudo_const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
    %1 = "tfl.pseudo_qconst"() <{qtype = tensor<i32>, value = dense<1> : tensor<i32>}> : () -> tensor<i32>
    %2 = "tfl.no_value"() <{value}> : () -> none
    %3 = "tf.If"(%arg0, %arg0) <{else_branch = @g, is_stateless = false, then_branch = @f}> : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %4 = "tf.IfRegion"(%arg0) <{is_stateless = false}> ({
      "tf.Yield"(%arg0) : (tensor<i32>) -> ()
    }, {
      "tf.Yield"(%arg0) : (tensor<i32>) -> ()
    }) : (tensor<i32>) -> tensor<i32>
    %5 = "tfl.if"(%arg0) ({
      "tfl.yield"(%arg0) : (tensor<i32>) -> ()
    }, {
      "tfl.yield"(%arg0) : (tensor<i32>) -> ()
    }) : (tensor<i32>) -> tensor<i32>
    %6 = "tfl.while"(%arg0) ({
    ^bb0(%arg5: tensor<i32>):
      "tfl.yield"(%arg5) : (tensor<i32>) -> ()
    }, {
    ^bb0(%arg5: tensor<i32>):
      "tfl.yield"(%arg5) : (tensor<i32>) -> ()
    }) : (tensor<i32>) -> tensor<i32>
    %7 = "tf_device.cluster"() ({
      tf_device.return %arg0 : tensor<i32>
    }) : () -> tensor<i32>
    %8 = "tf_device.launch"() ({
      tf_device.return %arg0 : tensor<i32>
    }) {device = "CPU:0"} : () -> tensor<i32>
    %9 = "tf_device.parallel_execute"() ({
      tf_device.return %arg0 : tensor<i32>
    }, {
      tf_device.return
    }) : () -> tensor<i32>
    %10:4 = tf_device.replicate([%arg0, %arg0] as %arg5: tensor<i32>, %arg0 as %arg6: tensor<i32>) {n = 2 : i32} {
      tf_device.return %arg5, %arg6 : tensor<i32>, tensor<i32>
    }
    %11 = tf_executor.graph {
      %outputs, %control = tf_executor.island {
        tf_executor.yield %arg0 : tensor<i32>
      }
      tf_executor.fetch %outputs, %control : tensor<i32>, !tf_executor.control
    }
    "lmhlo.while"(%arg4) ({
      "lmhlo.terminator"() : () -> ()
    }, {
      "lmhlo.terminator"() : () -> ()
    }) {trip_count = 3 : i64} : (memref<i1>) -> ()
    "lmhlo.while"(%arg4) ({
      "lmhlo.terminator"() : () -> ()
    }, {
      "lmhlo.terminator"() : () -> ()
    }) : (memref<i1>) -> ()
    "lmhlo.case"(%arg4) ({
      "lmhlo.terminator"() : () -> ()
    }, {
      "lmhlo.terminator"() : () -> ()
    }) : (memref<i1>) -> ()
    "lmhlo.fusion"() ({
      "lmhlo.terminator"() : () -> ()
    }) : () -> ()
    %12 = tfrt.constant.i32 7
    %13 = tfrt.call @f(%arg0) : (tensor<i32>) -> tensor<i32>
    %14 = tfrt.while %arg1 @step(%arg0) parallel_iterations(2) : (tensor<i32>) -> (tensor<i32>)
    %15 = tfrt.repeat.i32 %arg2, %arg0 : tensor<i32> {
      tfrt.return %arg0 : tensor<i32>
    }
    %16 = flow.dispatch @e::@k[%arg3](%arg0) : (tensor<i32>) -> %arg0
    tfrt.return
  }
}
// -----
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<i32>) -> tensor<i32>, sym_name = "f", sym_visibility = "private"}> ({
  }) : () -> ()
  "func.func"() <{function_type = (tensor<i32>) -> tensor<i32>, sym_name = "g", sym_visibility = "private"}> ({
  }) : () -> ()
  "func.func"() <{function_type = (tensor<i32>) -> (tensor<i32>, i1), sym_name = "step", sym_visibility = "private"}> ({
  }) : () -> ()
  "func.func"() <{function_type = (tensor<i32>, i1, i32, index, memref<i1>) -> (), sym_name = "main"}> ({
  ^bb0(%arg0: tensor<i32>, %arg1: i1, %arg2: i32, %arg3: index, %arg4: memref<i1>):
    %0 = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
    %1 = "tfl.pseudo_const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
    %2 = "tfl.pseudo_qconst"() <{qtype = tensor<i32>, value = dense<1> : tensor<i32>}> : () -> tensor<i32>
    %3 = "tfl.no_value"() <{value}> : () -> none
    %4 = "tf.If"(%arg0, %arg0) <{else_branch = @g, is_stateless = false, then_branch = @f}> : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %5 = "tf.IfRegion"(%arg0) <{is_stateless = false}> ({
      "tf.Yield"(%arg0) : (tensor<i32>) -> ()
    }, {
      "tf.Yield"(%arg0) : (tensor<i32>) -> ()
    }) : (tensor<i32>) -> tensor<i32>
    %6 = "tfl.if"(%arg0) ({
      "tfl.yield"(%arg0) : (tensor<i32>) -> ()
    }, {
      "tfl.yield"(%arg0) : (tensor<i32>) -> ()
    }) : (tensor<i32>) -> tensor<i32>
    %7 = "tfl.while"(%arg0) ({
    ^bb0(%arg9: tensor<i32>):
      "tfl.yield"(%arg9) : (tensor<i32>) -> ()
    }, {
    ^bb0(%arg8: tensor<i32>):
      "tfl.yield"(%arg8) : (tensor<i32>) -> ()
    }) : (tensor<i32>) -> tensor<i32>
    %8 = "tf_device.cluster"() ({
      "tf_device.return"(%arg0) : (tensor<i32>) -> ()
    }) : () -> tensor<i32>
    %9 = "tf_device.launch"() ({
      "tf_device.return"(%arg0) : (tensor<i32>) -> ()
    }) {device = "CPU:0"} : () -> tensor<i32>
    %10 = "tf_device.parallel_execute"() ({
      "tf_device.return"(%arg0) : (tensor<i32>) -> ()
    }, {
      "tf_device.return"() : () -> ()
    }) : () -> tensor<i32>
    %11:4 = "tf_device.replicate"(%arg0, %arg0, %arg0) <{n = 2 : i32, operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg6: tensor<i32>, %arg7: tensor<i32>):
      "tf_device.return"(%arg6, %arg7) : (tensor<i32>, tensor<i32>) -> ()
    }) : (tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>)
    %12 = "tf_executor.graph"() ({
      %18:2 = "tf_executor.island"() ({
        "tf_executor.yield"(%arg0) : (tensor<i32>) -> ()
      }) : () -> (tensor<i32>, !tf_executor.control)
      "tf_executor.fetch"(%18#0, %18#1) : (tensor<i32>, !tf_executor.control) -> ()
    }) : () -> tensor<i32>
    "lmhlo.while"(%arg4) ({
      "lmhlo.terminator"() : () -> ()
    }, {
      "lmhlo.terminator"() : () -> ()
    }) {trip_count = 3 : i64} : (memref<i1>) -> ()
    "lmhlo.while"(%arg4) ({
      "lmhlo.terminator"() : () -> ()
    }, {
      "lmhlo.terminator"() : () -> ()
    }) : (memref<i1>) -> ()
    "lmhlo.case"(%arg4) ({
      "lmhlo.terminator"() : () -> ()
    }, {
      "lmhlo.terminator"() : () -> ()
    }) : (memref<i1>) -> ()
    "lmhlo.fusion"() ({
      "lmhlo.terminator"() : () -> ()
    }) : () -> ()
    %13 = "tfrt.constant.i32"() {value = 7 : i32} : () -> i32
    %14 = "tfrt.call"(%arg0) {callee = @f} : (tensor<i32>) -> tensor<i32>
    %15 = "tfrt.while"(%arg1, %arg0) {body_fn = @step, parallel_iterations = 2 : i64} : (i1, tensor<i32>) -> tensor<i32>
    %16 = "tfrt.repeat.i32"(%arg2, %arg0) ({
    ^bb0(%arg5: tensor<i32>):
      "tfrt.return"(%arg5) : (tensor<i32>) -> ()
    }) : (i32, tensor<i32>) -> tensor<i32>
    %17 = "flow.dispatch"(%arg3, %arg0) <{entry_points = [@e::@k], operandSegmentSizes = array<i32: 1, 1, 0, 0>, tied_operands = [0 : index]}> : (index, tensor<i32>) -> tensor<i32>
    "tfrt.return"() : () -> ()
  }) : () -> ()
}) : () -> ()
