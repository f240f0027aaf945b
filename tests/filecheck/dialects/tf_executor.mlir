// RUN: kernelgen-opt %s | kernelgen-opt | filecheck %s
// RUN: kernelgen-opt %s -mlir-print-op-generic | kernelgen-opt -print-op-custom | filecheck %s --check-prefix=GENERIC

// GENERIC-LABEL: func @islands
// GENERIC: %outputs, %control = tf_executor.island {
// GENERIC: tf_executor.Enter %arg0 frame "loop" parallel_iterations 3 constant

// CHECK-LABEL: func @islands
// CHECK-NEXT: %0 = tf_executor.graph {
// CHECK-NEXT: %outputs, %control = tf_executor.island wraps "tf.Neg"(%arg0) : (tensor<2xf32>) -> tensor<2xf32>
// CHECK-NEXT: %control_0 = tf_executor.island(%control) wraps "tf.NoOp"() : () -> ()
// CHECK-NEXT: %outputs_1:2, %control_2 = tf_executor.island(%control, %control_0) {
// CHECK-NEXT: tf_executor.yield %outputs, %arg0 : tensor<2xf32>, tensor<2xf32>
// CHECK-NEXT: } {note}
// CHECK-NEXT: %control_3 = tf_executor.island {
// CHECK-NEXT: "tf.NoOp"
// CHECK-NEXT: tf_executor.yield
// CHECK: tf_executor.fetch %outputs_1#1, %control_3 : tensor<2xf32>, !tf_executor.control
func.func @islands(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tf_executor.graph {
    %a, %c0 = tf_executor.island wraps "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<2xf32>
    %c1 = tf_executor.island(%c0) wraps "tf.NoOp"() : () -> ()
    %b:3 = tf_executor.island(%c0, %c1) {
      tf_executor.yield %a, %x : tensor<2xf32>, tensor<2xf32>
    } {note}
    %c2 = tf_executor.island {
      "tf.NoOp"() : () -> ()
    }
    tf_executor.fetch %b#1, %c2 : tensor<2xf32>, !tf_executor.control
  }
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func @control_flow
// CHECK-NEXT: tf_executor.graph {
// CHECK-NEXT: %output, %token, %control = tf_executor.NextIteration.Source : tensor<f32>
// CHECK-NEXT: tf_executor.Enter %arg0 frame "loop" parallel_iterations 3 constant : tensor<f32> {T = f32}
// CHECK-NEXT: tf_executor.Enter %arg0, %control frame "loop" : (tensor<f32>, !tf_executor.control) -> (tensor<*xf32>, !tf_executor.control)
// CHECK-NEXT: %output_4, %value_index, %control_5 = tf_executor.Merge %output_0, %output : tensor<f32>
// CHECK-NEXT: tf_executor.Merge %output, %output, %output : (tensor<f32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<i32>, !tf_executor.control)
// CHECK-NEXT: tf_executor.LoopCond %arg1 : tensor<i1>
// CHECK-NEXT: %falseOutput, %trueOutput, %[[C:.*]] = tf_executor.Switch %output_4, %{{.*}}, %control : tensor<f32>
// CHECK-NEXT: %outputs:3, %{{.*}} = tf_executor._SwitchN %arg0, %value_index of 3 (%[[C]]) : tensor<f32>
// CHECK-NEXT: tf_executor.Exit %falseOutput : tensor<f32>
// CHECK-NEXT: "tf_executor.Exit"(%falseOutput) : (tensor<f32>) -> (tensor<*xf32>, !tf_executor.control)
// CHECK-NEXT: %0 = tf_executor.ControlTrigger %control, %[[C]]
// CHECK-NEXT: tf_executor.NextIteration.Sink[%token] %trueOutput, %0 : tensor<f32>
// CHECK-NEXT: tf_executor.fetch
func.func @control_flow(%x: tensor<f32>, %p: tensor<i1>) {
  tf_executor.graph {
    %next:3 = tf_executor.NextIteration.Source : tensor<f32>
    %in:2 = tf_executor.Enter %x frame "loop" parallel_iterations 3 constant : tensor<f32> {T = f32}
    %wide:2 = tf_executor.Enter %x, %next#2 frame "loop" : (tensor<f32>, !tf_executor.control) -> (tensor<*xf32>, !tf_executor.control)
    %m:3 = tf_executor.Merge %in#0, %next#0 : tensor<f32>
    %many:3 = tf_executor.Merge %next#0, %next#0, %next#0 : (tensor<f32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<i32>, !tf_executor.control)
    %go:2 = tf_executor.LoopCond %p : tensor<i1>
    %s:3 = tf_executor.Switch %m#0, %go#0, %next#2 : tensor<f32>
    %n:4 = tf_executor._SwitchN %x, %m#1 of 3 (%s#2) : tensor<f32>
    %out:2 = tf_executor.Exit %s#0 : tensor<f32>
    %cast:2 = "tf_executor.Exit"(%s#0) : (tensor<f32>) -> (tensor<*xf32>, !tf_executor.control)
    %t = tf_executor.ControlTrigger %next#2, %s#2
    tf_executor.NextIteration.Sink [%next#1] %s#1, %t : tensor<f32>
  }
  return
}
