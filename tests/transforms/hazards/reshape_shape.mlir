// `memref.reshape` reads `%shape`, which is dead by the time that `%t` is overwritten.
func.func @f(%x: i32, %rows: index, %cols: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %shape = memref.alloc() : memref<2xindex>
  %t = memref.alloc() : memref<6xi32>
  memref.store %rows, %shape[%c0] : memref<2xindex>
  memref.store %cols, %shape[%c1] : memref<2xindex>
  %m = memref.reshape %t(%shape) : (memref<6xi32>, memref<2xindex>) -> memref<?x?xi32>
  linalg.fill ins(%x : i32) outs(%t : memref<6xi32>)
  %a = memref.load %m[%c1, %c1] : memref<?x?xi32>
  vector.print %a : i32
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%t : memref<6xi32>) {
  ^bb0(%o: i32):
    %i = linalg.index 0 : index
    %v = arith.index_cast %i : index to i32
    linalg.yield %v : i32
  }
  %b = memref.load %m[%c1, %c1] : memref<?x?xi32>
  vector.print %b : i32
  memref.dealloc %t : memref<6xi32>
  memref.dealloc %shape : memref<2xindex>
  return
}
func.func @main() {
  %x = arith.constant 0 : i32
  %r = arith.constant 2 : index
  %c = arith.constant 3 : index
  func.call @f(%x, %r, %c) : (i32, index, index) -> ()
  return
}
