// The two zeros differ in sign, so the constant is not a splat.
%c = arith.constant dense<[0.0, -0.0]> : tensor<2xf32>
