// Read and written, also by way of the generic form, the text below comes back as it is.
// RUN: grep -v '^//' %s > %t
// RUN: kernelgen-opt %s | diff - %t
// RUN: kernelgen-opt %s -mlir-print-op-generic | kernelgen-opt -print-op-custom | diff - %t
module {
  func.func @shapes(%arg0: tensor<?x4xf32>) {
    %0 = shapex.get_ranked_shape %arg0 : tensor<?x4xf32> -> !shapex.ranked_shape<[?,4]>
    %1 = shapex.ranked_dim %0[1] : !shapex.ranked_shape<[?,4]> -> index
    %2:2 = shapex.ranked_dims %0 : !shapex.ranked_shape<[?,4]> -> index, index
    %3 = shapex.make_ranked_shape %1 : (index) -> !shapex.ranked_shape<[?,4]>
    %4 = shapex.const_ranked_shape : !shapex.ranked_shape<[2]>
    %5 = shapex.tie_shape %arg0, %3 : tensor<?x4xf32>, !shapex.ranked_shape<[?,4]>
    %6 = "flow.dispatch"(%5) {entry_point = @e::@f} : (tensor<?x4xf32>) -> tensor<i32>
    %7 = "flow.tensor.load"(%6) : (tensor<i32>) -> i32
    return
  }
}
