// The hexadecimal element is the bit pattern of minus infinity, and not an integer.
func.func @main() -> f32 {
  %c = arith.constant dense<0xFF800000> : vector<2xf32>
  %r = "vector.reduction"(%c) <{fastmath = #arith.fastmath<none>, kind = #vector.kind<minimumf>}> : (vector<2xf32>) -> f32
  func.return %r : f32
}
