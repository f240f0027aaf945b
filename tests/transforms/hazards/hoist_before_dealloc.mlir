// `@work` frees its scratch buffer before `%big` is allocated.
!big = memref<1000000xi32>
func.func private @work(%x: i32, %out: memref<4xi32>) {
  %s = memref.alloc() : !big
  linalg.fill ins(%x : i32) outs(%s : !big)
  affine.for %i = 0 to 4 {
    %v = affine.load %s[%i * 1000] : !big
    affine.store %v, %out[%i] : memref<4xi32>
  }
  return
}
func.func @main() {
  %x = arith.constant 7 : i32
  %zero = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %t = memref.alloc() : memref<4xi32>
  func.call @work(%x, %t) : (i32, memref<4xi32>) -> ()
  %big = memref.alloc() : !big
  linalg.fill ins(%zero : i32) outs(%big : !big)
  %part = memref.subview %big[0] [4] [1] : !big to memref<4xi32, strided<[1]>>
  memref.copy %t, %part : memref<4xi32> to memref<4xi32, strided<[1]>>
  %v = vector.load %big[%c0] : !big, vector<8xi32>
  vector.print %v : vector<8xi32>
  return
}
