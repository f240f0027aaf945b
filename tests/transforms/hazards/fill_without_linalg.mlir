// The constant is a splat, but nothing here would lower a `linalg.fill`.
memref.global "private" constant @zeros : memref<4xi32> = dense<0>
func.func @main() {
  %seven = arith.constant 7 : i32
  %zeros = memref.get_global @zeros : memref<4xi32>
  %sum = memref.alloc() : memref<4xi32>
  memref.copy %zeros, %sum : memref<4xi32> to memref<4xi32>
  affine.for %i = 0 to 4 {
    %old = affine.load %sum[0] : memref<4xi32>
    %new = arith.addi %old, %seven : i32
    affine.store %new, %sum[%i] : memref<4xi32>
  }
  %v = affine.load %sum[2] : memref<4xi32>
  vector.print %v : i32
  memref.dealloc %sum : memref<4xi32>
  return
}
