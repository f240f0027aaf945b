// The passes see only `@smooth`. Its caller passes one buffer for both arguments.
func.func @smooth(%in: memref<6xi32>, %out: memref<6xi32>) {
  %next = memref.alloc() : memref<6xi32>
  affine.for %i = 0 to 6 {
    %left = affine.load %in[(%i + 5) mod 6] : memref<6xi32>
    %here = affine.load %in[%i] : memref<6xi32>
    %right = affine.load %in[(%i + 1) mod 6] : memref<6xi32>
    %two = arith.addi %left, %here : i32
    %three = arith.addi %two, %right : i32
    affine.store %three, %next[%i] : memref<6xi32>
  }
  memref.copy %next, %out : memref<6xi32> to memref<6xi32>
  memref.dealloc %next : memref<6xi32>
  return
}
// ----- the caller
memref.global "private" @field : memref<6xi32> = dense<[0, 0, 9, 0, 0, 0]>
func.func @main() {
  %c0 = arith.constant 0 : index
  %u = memref.get_global @field : memref<6xi32>
  func.call @smooth(%u, %u) : (memref<6xi32>, memref<6xi32>) -> ()
  %v = vector.load %u[%c0] : memref<6xi32>, vector<6xi32>
  vector.print %v : vector<6xi32>
  return
}
