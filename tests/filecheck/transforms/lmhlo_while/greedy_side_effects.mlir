// RUN: xdsl-opt %s -p lmhlo-to-tfrt-while | filecheck %s

// Nothing is folded, and nothing dead is removed.
// CHECK: arith.constant 1
// CHECK-NEXT: arith.constant 2
// CHECK-NEXT: arith.addi

func.func @main() -> (i32) {
  %a = "arith.constant"() <{value = 1 : i32}> : () -> i32
  %dead = "arith.constant"() <{value = 2 : i32}> : () -> i32
  %b = "arith.addi"(%a, %a) : (i32, i32) -> i32
  "func.return"(%b) : (i32) -> ()
}
