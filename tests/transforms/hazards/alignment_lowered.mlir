// The source has the alignment that its elements imply. It must not get the temporary's smaller one.
func.func @main() {
  %c0 = arith.constant 0 : index
  %ones = arith.constant dense<1.0> : vector<16xf32>
  %source = memref.alloca() : memref<1xvector<16xf32>>
  %out = memref.alloc() : memref<1xvector<16xf32>>
  memref.store %ones, %source[%c0] : memref<1xvector<16xf32>>
  %t = memref.alloc() {alignment = 4} : memref<1xvector<16xf32>>
  memref.copy %source, %t : memref<1xvector<16xf32>> to memref<1xvector<16xf32>>
  memref.copy %t, %out : memref<1xvector<16xf32>> to memref<1xvector<16xf32>>
  %x = memref.load %out[%c0] : memref<1xvector<16xf32>>
  vector.print %x : vector<16xf32>
  return
}
