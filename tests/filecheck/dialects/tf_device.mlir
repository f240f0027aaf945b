// RUN: kernelgen-opt %s | kernelgen-opt | filecheck %s
// RUN: kernelgen-opt %s -mlir-print-op-generic | kernelgen-opt -print-op-custom | filecheck %s

// CHECK-LABEL: func @regions
// CHECK-NEXT: %0 = "tf_device.cluster"() ({
// CHECK-NEXT: %2:2 = "tf_device.parallel_execute"() ({
// CHECK: tf_device.return %2#1 : tensor<i32>
// CHECK: %1 = "tf_device.launch"() <{device = "CPU:0"}> ({
func.func @regions(%x: tensor<i32>) {
  %0 = "tf_device.cluster"() ({
    %1:2 = "tf_device.parallel_execute"() ({
      tf_device.return %x : tensor<i32>
    }, {
      tf_device.return %x : tensor<i32>
    }) : () -> (tensor<i32>, tensor<i32>)
    tf_device.return %1#1 : tensor<i32>
  }) : () -> tensor<i32>
  %2 = "tf_device.launch"() <{device = "CPU:0"}> ({
    tf_device.return %0 : tensor<i32>
  }) : () -> tensor<i32>
  return
}

// Packed inputs go after the replicated ones, and an empty return may be left out.
// CHECK-LABEL: func @replicate
// CHECK-NEXT: %0:2 = tf_device.replicate([%arg0, %arg1] as %arg2: tensor<i32>, %arg1 as %arg3: tensor<i32>) {devices = {CORE = ["a", "b"]}, n = 2 : i32} {
// CHECK-NEXT: tf_device.return %arg3 : tensor<i32>
// CHECK: tf_device.replicate {n = 3 : i32} {
// CHECK-NEXT: tf_device.return
func.func @replicate(%x: tensor<i32>, %y: tensor<i32>) {
  %0:2 = tf_device.replicate(%y as %p: tensor<i32>, [%x, %y] as %r: tensor<i32>) {n = 2 : i32, devices = {CORE = ["a", "b"]}} {
    tf_device.return %p : tensor<i32>
  }
  tf_device.replicate {n = 3 : i32} {
  }
  return
}

// The custom form cannot give an input another type than its argument.
// CHECK-LABEL: func @refined_input
// CHECK-NEXT: "tf_device.replicate"(%arg0, %arg0)
func.func @refined_input(%x: tensor<2xi32>) {
  "tf_device.replicate"(%x, %x) <{n = 2 : i32, operandSegmentSizes = array<i32: 2, 0>}> ({
  ^bb0(%r: tensor<?xi32>):
    tf_device.return
  }) : (tensor<2xi32>, tensor<2xi32>) -> ()
  return
}

// CHECK-LABEL: func @calls
// CHECK-NEXT: "tf_device.cluster_func"(%arg0) <{func = @regions}>
// CHECK-NEXT: "tf_device.launch_func"(%arg0) <{device = "CPU:0", func = @regions}>
// CHECK-NEXT: tf_device.remote_run "worker" @regions(%arg0) : (tensor<i32>) -> ()
// CHECK-NEXT: tf_device.send %arg0 "key" "worker" : tensor<i32>
// CHECK-NEXT: %0 = tf_device.receive "key" "worker" : tensor<i32>
func.func @calls(%x: tensor<i32>) {
  "tf_device.cluster_func"(%x) <{func = @regions}> : (tensor<i32>) -> ()
  "tf_device.launch_func"(%x) <{device = "CPU:0", func = @regions}> : (tensor<i32>) -> ()
  tf_device.remote_run "worker" @regions(%x) : (tensor<i32>) -> ()
  tf_device.send %x "key" "worker" : tensor<i32>
  %0 = tf_device.receive "key" "worker" : tensor<i32>
  return
}
