// Each loop writes all tiles of its buffer, and the second can do so in place.
func.func @net(%x: memref<1024xf32>, %out: memref<1024xf32>) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c1024 = arith.constant 1024 : index
  %pad = arith.constant 0.0 : f32
  %a = memref.alloc() : memref<1024xf32>
  %b = memref.alloc() : memref<1024xf32>
  scf.for %i = %c0 to %c1024 step %c16 {
    %v = vector.transfer_read %x[%i], %pad {in_bounds = [true]} : memref<1024xf32>, vector<16xf32>
    %e = math.exp %v : vector<16xf32>
    vector.transfer_write %e, %a[%i] {in_bounds = [true]} : vector<16xf32>, memref<1024xf32>
  }
  scf.for %i = %c0 to %c1024 step %c16 {
    %v = vector.transfer_read %a[%i], %pad {in_bounds = [true]} : memref<1024xf32>, vector<16xf32>
    %e = math.tanh %v : vector<16xf32>
    vector.transfer_write %e, %b[%i] {in_bounds = [true]} : vector<16xf32>, memref<1024xf32>
  }
  linalg.exp ins(%b : memref<1024xf32>) outs(%out : memref<1024xf32>)
  return
}
