// Read and written, also by way of the generic form, the text below comes back as it is.
// RUN: grep -v '^//' %s > %t
// RUN: kernelgen-opt %s | diff - %t
// RUN: kernelgen-opt %s -mlir-print-op-generic | kernelgen-opt -print-op-custom | diff - %t
module {
  flow.executable private @e {
    flow.executable.export public @plain
    flow.executable.export public @f as("renamed") workgroups(%arg0: index) -> (index, index, index) {
      flow.return %arg0, %arg0, %arg0 : index, index, index
    } attributes {note}
  }
  flow.func private @external(%arg0: tensor<?xf32> {a.b}, %arg1: index) -> (%arg0, i32 {a.c})
  util.func public @dispatches(%arg0: tensor<?xf32>, %arg1: tensor<4xf32>, %arg2: index) {
    flow.dispatch @missing::@f() : () -> ()
    %0 = flow.dispatch @e::@renamed[%arg2](%arg0, %arg2) {note} : (tensor<?xf32>{%arg2}, index) -> tensor<?x?xf32>{%arg2, %arg2}
    %1:3 = flow.dispatch {@e::@plain, @other::@f}(%arg0, %arg1) : (tensor<?xf32>{%arg2}, tensor<4xf32>) -> (%arg1, %arg0 as tensor<?xi32>{%arg2}, tensor<f32>)
    %2 = flow.dispatch.region[%arg2] -> (tensor<?xf32>{%arg2}) {
      flow.return %arg0 : tensor<?xf32>
    } count(%arg3: index) -> (index, index, index) {
      flow.return %arg3, %arg3, %arg3 : index, index, index
    }
    %3 = flow.dispatch.workgroups[%arg2](%arg0, %arg2) : (tensor<?xf32>{%arg2}, index) -> %arg0{%arg2} =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?xf32>>, %arg4: index) {
      %workgroup_id_0 = flow.dispatch.workgroup.id[0] : index
      %workgroup_count_1 = flow.dispatch.workgroup.count[1] : index
      %workgroup_size_2 = flow.dispatch.workgroup.size[2] : index
      %5 = flow.dispatch.tie_shape %arg3 : !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?xf32>>{%arg4}
      flow.return
    }
    %4:2 = flow.call @external(%arg0, %arg2) : (tensor<?xf32>{%arg2}, index) -> (%arg0{%arg2}, i32)
    util.return
  }
  util.func public @tensors(%arg0: tensor<?xf32>, %arg1: tensor<f32>, %arg2: index, %arg3: f32, %arg4: !util.buffer, %arg5: i64) {
    %0 = flow.tensor.constant dense<[1, 2]> : tensor<2xi32>
    %1 = flow.tensor.dynamic_constant dense<1> : tensor<2xi32> -> tensor<?xi32>
    %2 = flow.tensor.tie_shape %arg0 : tensor<?xf32>{%arg2}
    %3 = flow.tensor.reshape %arg0 : tensor<?xf32>{%arg2} -> tensor<?x1xf32>{%arg2}
    %4 = flow.tensor.bitcast %arg1 : tensor<f32> -> tensor<2xi16>
    %5 = flow.tensor.encode %arg1 : tensor<f32> -> tensor<f32>
    %6 = flow.tensor.load %arg0[%arg2] : tensor<?xf32>{%arg2}
    %7 = flow.tensor.load %arg1 : tensor<f32> attributes {note}
    %8 = flow.tensor.store %arg3, %arg0[%arg2] : tensor<?xf32>{%arg2}
    %9 = flow.tensor.alloca : tensor<?xf32>{%arg2}
    %10 = flow.tensor.empty : tensor<2xf32>
    %11 = flow.tensor.splat %arg3 : tensor<?xf32>{%arg2}
    %12 = flow.tensor.clone %arg0 : tensor<?xf32>{%arg2}
    %13 = flow.tensor.barrier %arg0 : tensor<?xf32>{%arg2} on #hal.device.promise<@gpu>
    %14 = flow.tensor.transfer %arg1 : tensor<f32> to #hal.device.promise<@gpu>
    %15 = flow.tensor.slice %arg0[%arg2 for %arg2] : tensor<?xf32>{%arg2} -> tensor<2xf32>
    %16 = flow.tensor.update %15, %arg0[%arg2] : tensor<2xf32> -> %arg0 as tensor<?xf32>{%arg2}
    flow.tensor.trace "both" = [%arg0 : tensor<?xf32>{%arg2}, %arg1 : tensor<f32>]
    %17 = flow.parameter.load %arg4::%arg4[%arg5] : tensor<?xf32>{%arg2}
    %18 = flow.parameter.write %arg0 -> %arg4[%arg5] : tensor<?xf32>{%arg2}
    util.return
  }
  util.func public @collectives(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>, %arg2: index) {
    %default_channel = flow.channel.default "group" : !flow.channel
    %channel = flow.channel.split %default_channel, %arg2, %arg2 : !flow.channel -> !flow.channel
    %channel_rank = flow.channel.rank %channel : index
    %channel_count = flow.channel.count %channel : index
    %0 = flow.collective.all_gather f32, %arg0, %arg1, %default_channel : (tensor<4xf32>, tensor<4xf32>, !flow.channel) -> %arg0 as tensor<4xf32>
    %1 = flow.collective.all_reduce sum, f32, %arg0, %arg1, %default_channel : (tensor<4xf32>, tensor<4xf32>, !flow.channel) -> %arg0 as tensor<4xf32>
    %2 = flow.collective.all_to_all f32, %arg0, %arg1, %default_channel : (tensor<4xf32>, tensor<4xf32>, !flow.channel) -> %arg0 as tensor<4xf32>
    %3 = flow.collective.reduce_scatter maximum, f32, %arg0, %arg1, %default_channel : (tensor<4xf32>, tensor<4xf32>, !flow.channel) -> %arg0 as tensor<4xf32>
    %4 = flow.collective.send_recv f32, %arg0, %arg1, %default_channel, %channel_rank, %channel_count : (tensor<4xf32>, tensor<4xf32>, !flow.channel, index, index) -> %arg0 as tensor<4xf32>
    util.return
  }
}
