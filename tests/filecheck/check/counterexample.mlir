// RUN: sed 's/load %%copy/load %%source/' %s > %t
// RUN: not kernelgen-check %s %t | filecheck %s
// RUN: kernelgen-check %s %s | filecheck %s --check-prefix=SAME

// Reading the source instead of the copy is wrong when %other overlaps it.

// CHECK:      different: @first: result 0 is {{.*}} in BEFORE and 0 in AFTER
// CHECK-NEXT:   argument 0: memref<4xi32> = [
// CHECK-NEXT:   argument 1: memref<4xi32> = [

// SAME: same: @first: proved for all inputs and overlaps
func.func @first(%source: memref<4xi32>, %other: memref<4xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %copy = memref.alloca() : memref<4xi32>
  memref.copy %source, %copy : memref<4xi32> to memref<4xi32>
  linalg.fill ins(%zero : i32) outs(%other : memref<4xi32>)
  %value = memref.load %copy[%c0] : memref<4xi32>
  return %value : i32
}
