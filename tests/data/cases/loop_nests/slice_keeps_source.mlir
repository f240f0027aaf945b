// Without the copy of one row, two large buffers would be live at once.
!big = memref<1000x1000xi32>
!last = memref<1000xi32, strided<[1], offset: 999000>>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %a = memref.alloc() : !big
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} outs(%a : !big) {
  ^bb0(%o: i32):
    %j = linalg.index 1 : index
    %v = arith.index_cast %j : index to i32
    linalg.yield %v : i32
  }
  %last = memref.subview %a[999, 0] [1, 1000] [1, 1] : !big to !last
  %row = memref.alloc() : memref<1000xi32>
  memref.copy %last, %row : !last to memref<1000xi32>
  %b = memref.alloc() : !big
  linalg.broadcast ins(%row : memref<1000xi32>) outs(%b : !big) dimensions = [1]
  %v = memref.load %b[%c5, %c0] : !big
  vector.print %v : i32
  return
}
