// RUN: xdsl-opt %s -p 'kernelgen-check{passes="copy-cleanup,cse" trials=4}' 2> %t | filecheck %s
// RUN: filecheck %s --check-prefix=VERDICT < %t
// RUN: xdsl-opt %s -p 'kernelgen-check{passes=copy-cleanup,cse}' | filecheck %s

// VERDICT: kernelgen-check: same: @first: proved for all inputs

// CHECK-LABEL: func.func @first
// CHECK-NOT: memref.copy
// CHECK: memref.load
func.func @first(%source: memref<4xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %copy = memref.alloc() : memref<4xf32>
  memref.copy %source, %copy : memref<4xf32> to memref<4xf32>
  %value = memref.load %copy[%c0] : memref<4xf32>
  memref.dealloc %copy : memref<4xf32>
  return %value : f32
}
