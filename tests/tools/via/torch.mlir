// A loop with a dead value, among ops of torch.
func.func @main(%x: !torch.vtensor<[4],f32>, %n: index) -> !torch.vtensor<[4],f32> {
  %c1 = arith.constant 1 : index
  %one = torch.constant.int 1
  %r:2 = scf.for %i = %c1 to %n step %c1 iter_args(%keep = %x, %junk = %x) -> (!torch.vtensor<[4],f32>, !torch.vtensor<[4],f32>) {
    %sum = torch.aten.add.Tensor %keep, %x, %one : !torch.vtensor<[4],f32>, !torch.vtensor<[4],f32>, !torch.int -> !torch.vtensor<[4],f32>
    scf.yield %sum, %junk : !torch.vtensor<[4],f32>, !torch.vtensor<[4],f32>
  }
  %y = torch.aten.relu %r#0 : !torch.vtensor<[4],f32> -> !torch.vtensor<[4],f32>
  return %y : !torch.vtensor<[4],f32>
}
