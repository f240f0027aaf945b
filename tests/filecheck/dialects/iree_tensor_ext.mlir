// Read and written, also by way of the generic form, the text below comes back as it is.
// RUN: grep -v '^//' %s > %t
// RUN: kernelgen-opt %s | diff - %t
// RUN: kernelgen-opt %s -mlir-print-op-generic | kernelgen-opt -print-op-custom | diff - %t
module {
  func.func @bindings(%arg0: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?x4xf32>>, %arg1: index) {
    %0 = iree_tensor_ext.dispatch.workload.ordinal %arg1, 0 : index
    %1 = iree_tensor_ext.dispatch.tensor.load %arg0, offsets = [0, %0], sizes = [%0, 4], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?x4xf32>>{%0} -> tensor<?x4xf32>
    %2 = iree_tensor_ext.bitcast %1 : tensor<?x4xf32>{%0} -> tensor<?x4xi32>{%0}
    %3 = iree_tensor_ext.compute_barrier.start %1 : tensor<?x4xf32>{%0} -> tensor<?x4xf32>
    iree_tensor_ext.dispatch.tensor.store %3, %arg0, offsets = [0, 0], sizes = [%0, 4], strides = [1, 1] : tensor<?x4xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?x4xf32>>{%0}
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%0)
    %result_x, %result_y, %result_z = iree_tensor_ext.dispatch.workgroup_count_split_reduction_modifier workgroups(%x, %y, %z) workload(%0)
    %4 = iree_encoding.set_encoding %1 : tensor<?x4xf32> -> tensor<?x4xf32, #iree_encoding.testing<>>
    %5 = iree_encoding.unset_encoding %4 : tensor<?x4xf32, #iree_encoding.testing<>> -> tensor<?x4xf32>{%0}
    return
  }
}
