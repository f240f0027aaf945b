// Read and written, also by way of the generic form, the text below comes back as it is.
// RUN: grep -v '^//' %s > %t
// RUN: kernelgen-opt %s | diff - %t
// RUN: kernelgen-opt %s -mlir-print-op-generic | kernelgen-opt -print-op-custom | diff - %t
#layout = #hal.pipeline.layout<bindings = [#hal.pipeline.binding<storage_buffer>]>
#target = #hal.executable.target<"a", "b">
module {
  util.func public @edges(%arg0: !hal.buffer_view, %arg1: !hal.buffer, %arg2: !hal.fence, %arg3: i32) {
    %0 = hal.buffer_view.dim<%arg0 : !hal.buffer_view>[0] : index
    %1 = hal.buffer_view.rank<%arg0 : !hal.buffer_view> : index
    %element_type_f32 = hal.element_type<f32> : i32
    %2 = hal.buffer_view.encoding_type<%arg0 : !hal.buffer_view> : i32
    %buffer = hal.buffer_view.buffer<%arg0 : !hal.buffer_view> : !hal.buffer
    %length = hal.buffer.length<%buffer : !hal.buffer> : index
    hal.buffer_view.assert<%arg0 : !hal.buffer_view> message("x") shape([%0, %1]) type(%arg3) encoding(%2)
    hal.buffer_view.trace "key" = %arg0 : !hal.buffer_view
    %3 = hal.tensor.import %arg0 "x" : !hal.buffer_view -> tensor<?xf32>{%0} {note}
    %4 = hal.tensor.import on(#hal.device.promise<@gpu>) wait(%arg2) => consume %arg1 offset(%length) : !hal.buffer -> tensor<4xui8> as tensor<4xi8>
    %5 = hal.tensor.alias wait(%arg2) => %3 : tensor<?xf32>{%0} to %arg1 : !hal.buffer
    %6 = hal.tensor.transients %5 : tensor<?xf32>{%0} from %arg1 : !hal.buffer
    %7:2 = hal.tensor.barrier join(%6, %4 : tensor<?xf32>, tensor<4xi8>) => %arg2 : !hal.fence
    %8 = hal.tensor.export %7#0 "y" : tensor<?xf32>{%0} -> !hal.buffer_view
    %9 = hal.tensor.export on(#hal.device.promise<@gpu>) %7#1 : tensor<4xui8> as tensor<4xi8> -> !hal.buffer
    util.return
  }
  util.func public @fences(%arg0: i32) {
    %device_count = hal.devices.count : index
    %device_n = hal.devices.get %device_count : !hal.device
    %0:2 = hal.device.query<%device_n : !hal.device> key("a" :: "b") : i1, i32 = 1 : i32
    %fence = hal.fence.create device(%device_n : !hal.device) flags("None") : !hal.fence
    %fence_0 = hal.fence.join at([%fence, %fence]) flags("None") -> !hal.fence
    %1 = hal.fence.query<%fence_0 : !hal.fence> : i32
    hal.fence.signal<%fence : !hal.fence>
    hal.fence.fail<%fence : !hal.fence> status(%1)
    %status = hal.fence.await until([%fence_0]) timeout_millis(%arg0) flags("None") : i32
    util.return
  }
  hal.executable.source private @source <objects = <{#hal.executable.target<"a", "b"> = [#hal.executable.object<{path = "x.o"}>]}>> {
    hal.executable.export public @main ordinal(0) layout(#layout) count(%arg0: !hal.device, %arg1: index) -> (index, index, index) {
      hal.return %arg1, %arg1, %arg1 : index, index, index
    } <workgroup_size = [1 : index, 1 : index, 1 : index], subgroup_size = 4>
  }
  hal.executable private @built {
    hal.executable.variant public @cpu target(#target) objects([#hal.executable.object<{path = "x.o"}>]) {
      hal.executable.condition(%arg0: !hal.device) -> i1 {
        %true = arith.constant true
        hal.return %true : i1
      }
      hal.executable.export public @main ordinal(0) layout(#layout)
    }
  }
}
