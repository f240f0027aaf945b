// Read and written, also by way of the generic form, the text below comes back as it is.
// RUN: grep -v '^//' %s > %t
// RUN: kernelgen-opt %s | diff - %t
// RUN: kernelgen-opt %s -mlir-print-op-generic | kernelgen-opt -print-op-custom | diff - %t
module {
  util.global private @"0 w/b" <inlining_policy = #util.inline.never> {note} = dense<1> : tensor<2xi32>
  util.global public mutable @count : index
  util.global private @wide : tensor<?xi32> = dense<1> : tensor<2xi32>
  util.global private @named = #flow.parameter.named<"m"::"w"> : tensor<2xf32>
  util.initializer attributes {note} {
    %0 = util.unfoldable_constant 1 : index
    util.global.store %0, @count : index
    util.return
  }
  util.func private @tied(%arg0: tensor<2xi32>, %arg1: i32 {a.b}) -> (%arg0 as tensor<2xf32>, %arg1 {a.c})
  util.func public @main(%arg0: index, %arg1: i32, %arg2: !util.object) -> index attributes {inlining_policy = #util.inline.never} {
    %_0_w2Fb = util.global.load immutable @"0 w/b" : tensor<2xi32>
    %ptr_count = util.global.address @count : !util.ptr<index>
    %0 = util.global.load.indirect %ptr_count : !util.ptr<index> -> index
    util.global.store.indirect %0, %ptr_count : index -> !util.ptr<index>
    %1:2 = util.call @tied(%_0_w2Fb, %arg1) <arg_attrs = [{}, {a.b}]> : (tensor<2xi32>, i32) -> (%_0_w2Fb as tensor<2xf32>, %arg1)
    %2 = util.assume.int %arg0<umin = 1, udiv = 2> : index
    %3:2 = util.assume.int 
        %arg0[<umin = 1>, <umax = 4>], 
        %arg1<umax = 8>
      : index, i32
    %4:2 = util.optimization_barrier %arg0, %arg1 : index, i32
    %5 = util.null : !util.buffer
    %6 = util.cast %arg2 : !util.object to !util.buffer
    %7 = util.cmp.eq %5, %6 : !util.buffer
    %8 = util.numeric.optional_narrow %arg1 : i32 as ui7 <min_value = 0 : ui7, max_value = 9 : ui7>
    %9 = util.range.min %arg0, %2 : index
    %10 = util.align %arg0, %9 : index
    %11 = util.sizeof f32
    %12 = util.switch index from [%arg0, %10] at %11 else %arg0 : index
    util.status.check_ok %arg1, "failed"
    %text = util.buffer.constant "text" <alignment = 8> : !util.buffer = "abc"
    %13 = util.list.create %arg0 : !util.list<i32>
    %14 = util.list.create : !util.list<?>
    %15 = util.list.size %13 : !util.list<i32>
    util.list.resize %13, %15 : !util.list<i32>
    %16 = util.list.get %13[%arg0] : !util.list<i32>
    %17 = util.list.get %14[%arg0] : !util.list<?> -> i32
    util.list.set %13[%arg0], %17 : !util.list<i32>
    util.list.set %14[%arg0], %16 : i32 -> !util.list<?>
    cf.cond_br %7, ^bb1, ^bb2
  ^bb1:  // pred: ^bb0
    util.unreachable "never"
  ^bb2:  // pred: ^bb0
    util.return %12 : index
  }
}
