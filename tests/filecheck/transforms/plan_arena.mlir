// RUN: xdsl-opt %s --split-input-file -p tfl-plan-arena | filecheck %s
// RUN: kernelgen-opt %s --split-input-file --tfl-plan-arena --remarks --verify-diagnostics

// The runtime puts the two large tensors at 0, and both small ones above them: 160 bytes in all.
// CHECK: tfl.arena_plan = [array<i64: 0, 1, 80, {{0|48}}>, array<i64: 1, 2, 48, {{0|80}}>, array<i64: 2, 3, 32, {{[0-9]+}}>, array<i64: 3, 3, 64, {{[0-9]+}}>]
// expected-remark @below {{planned: the activations take 128 B instead of 160 B}}
module {
  func.func @main(%x: tensor<20xf32>) -> tensor<16xf32> {
    %zero = "tfl.pseudo_const"() <{value = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
    %twelve = "tfl.pseudo_const"() <{value = dense<12> : tensor<1xi32>}> : () -> tensor<1xi32>
    %eight = "tfl.pseudo_const"() <{value = dense<8> : tensor<1xi32>}> : () -> tensor<1xi32>
    %a = "tfl.slice"(%x, %zero, %twelve) : (tensor<20xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<12xf32>
    %b = "tfl.slice"(%a, %zero, %eight) : (tensor<12xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<8xf32>
    %y = "tfl.concatenation"(%b, %b) <{axis = 0 : i32, fused_activation_function = "NONE"}> : (tensor<8xf32>, tensor<8xf32>) -> tensor<16xf32>
    return %y : tensor<16xf32>
  }
}

// -----

// A quantization may overwrite its input, at the same offset.
// CHECK: tfl.arena_plan = [array<i64: 0, 1, 256, 0>, array<i64: 1, 2, 64, 0>, array<i64: 2, 2, 64, 64>]
// expected-remark @below {{planned: the activations take 256 B instead of 320 B}}
module {
  func.func @main(%x: tensor<64xf32>) -> tensor<64x!quant.uniform<i8:f32, 0.5>> {
    %q = "tfl.quantize"(%x) <{qtype = tensor<64x!quant.uniform<i8:f32, 0.5>>}> : (tensor<64xf32>) -> tensor<64x!quant.uniform<i8:f32, 0.5>>
    %y = "tfl.relu"(%q) : (tensor<64x!quant.uniform<i8:f32, 0.5>>) -> tensor<64x!quant.uniform<i8:f32, 0.5>>
    return %y : tensor<64x!quant.uniform<i8:f32, 0.5>>
  }
}

// -----

// No other op may.
// CHECK-NOT: tfl.arena_plan
// expected-remark @below {{no new plan: the runtime's own is the best possible}}
module {
  func.func @main(%x: tensor<64xf32>) -> tensor<64xf32> {
    %y = "tfl.relu"(%x) : (tensor<64xf32>) -> tensor<64xf32>
    return %y : tensor<64xf32>
  }
}
