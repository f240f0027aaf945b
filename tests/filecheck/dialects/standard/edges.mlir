// RUN: kernelgen-opt %s -split-input-file -allow-unregistered-dialect | kernelgen-opt -split-input-file -allow-unregistered-dialect | filecheck %s

// An empty array keeps its element type.
// CHECK: {a = array<i32>, b = array<i1>, c = array<i64>, d = array<f32>, e = array<i8>}
"my.op"() {a = array<i32>, b = array<i1>, c = array<i64>, d = array<f32>, e = array<i8>} : () -> ()

// -----

// CHECK: llvm.call
"llvm.func"() <{CConv = #llvm.cconv<ccc>, function_type = !llvm.func<f32 (f32)>, linkage = #llvm.linkage<external>, sym_name = "f", unnamed_addr = 0 : i64, visibility_ = 0 : i64}> ({
^bb0(%x: f32):
  %0 = "llvm.call"(%x) <{CConv = #llvm.cconv<ccc>, TailCallKind = #llvm.tailcallkind<none>, callee = @f, fastmathFlags = #llvm.fastmath<none>, op_bundle_sizes = array<i32>, operandSegmentSizes = array<i32: 1, 0>}> : (f32) -> f32
  "llvm.return"(%0) : (f32) -> ()
}) : () -> ()

// -----

// A module's body is a graph region.
// CHECK: "my.use"(%c1_i32)
// CHECK: %0 = arith.addi %0, %c1_i32
// CHECK-NEXT: %c1_i32 = arith.constant 1
"my.cluster"() ({ "my.use"(%k) : (i32) -> () }) : () -> ()
%sum = arith.addi %sum, %k : i32
%k = arith.constant 1 : i32

// -----

// MLIR prints a bare `vector.print` above a result, and then takes that for its operand.
// CHECK-LABEL: @newlines
// CHECK-NEXT: "vector.print"() <{punctuation = #vector.punctuation<newline>}>
// CHECK-NEXT: arith.constant 1
// CHECK-NEXT: "vector.print"()
// CHECK-NEXT: arith.addui_extended
// CHECK-NEXT: vector.print punctuation <comma>
// CHECK-NEXT: arith.constant 2
// CHECK-NEXT: vector.print{{$}}
func.func @newlines() {
  vector.print punctuation <newline>
  %0 = arith.constant 1 : i32
  vector.print
  %1, %2 = arith.addui_extended %0, %0 : i32, i1
  vector.print punctuation <comma>
  %3 = arith.constant 2 : i32
  vector.print punctuation <newline>
  return
}
