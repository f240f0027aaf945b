// The static buffers come before and after one of unknown size, and never meet it.
!m = memref<500000xi32>
func.func @f(%n: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  linalg.fill ins(%x : i32) outs(%a : !m)
  linalg.fill ins(%x : i32) outs(%b : !m)
  %p = memref.load %a[%c0] : !m
  %q = memref.load %b[%c0] : !m
  memref.dealloc %a : !m
  memref.dealloc %b : !m
  %u = arith.addi %p, %q : i32
  %batch = memref.alloc(%n) : memref<?xi32>
  linalg.fill ins(%u : i32) outs(%batch : memref<?xi32>)
  %v = memref.load %batch[%c0] : memref<?xi32>
  memref.dealloc %batch : memref<?xi32>
  %c = memref.alloc() : !m
  linalg.fill ins(%v : i32) outs(%c : !m)
  %w = memref.load %c[%c0] : !m
  memref.dealloc %c : !m
  return %w : i32
}
func.func @main() {
  %n = arith.constant 1000000 : index
  %x = arith.constant 1 : i32
  %r = func.call @f(%n, %x) : (index, i32) -> i32
  vector.print %r : i32
  return
}
