// RUN: kernelgen-opt %s -split-input-file -verify-diagnostics

func.func @f(%x: tensor<i32>) {
  // expected-error@+1 {{has 1 results but returns 0}}
  %0 = "tf_device.cluster"() ({
    tf_device.return
  }) : () -> tensor<i32>
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  // expected-error@+1 {{Expected 0 operands, but got 1}}
  "tf_device.cluster"(%x) ({
    tf_device.return
  }) : (tensor<i32>) -> ()
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  // expected-error@+1 {{Expected 1 region, but got 0}}
  "tf_device.cluster"() : () -> ()
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  // expected-error@+1 {{needs each region to end in 'tf_device.return'}}
  "tf_device.cluster"() ({
    "tf.Yield"() : () -> ()
  }) : () -> ()
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  // expected-error@+1 {{attribute 'device' expected in operation 'tf_device.launch'}}
  "tf_device.launch"() ({
    tf_device.return
  }) : () -> ()
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  // expected-error@+1 {{needs at least one region}}
  "tf_device.parallel_execute"() : () -> ()
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  // expected-error@+1 {{has 1 results but returns 2}}
  %0 = "tf_device.parallel_execute"() ({
    tf_device.return %x : tensor<i32>
  }, {
    tf_device.return %x : tensor<i32>
  }) : () -> tensor<i32>
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  // expected-error@+1 {{expected attribute 'n', from 2}}
  tf_device.replicate {n = 1 : i32} {
  }
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  // expected-error@+1 {{expected 2 operands in each replicated input}}
  tf_device.replicate([%x] as %r: tensor<i32>) {n = 2 : i32} {
  }
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  // expected-error@+1 {{needs 2 devices for each alias}}
  tf_device.replicate {n = 2 : i32, devices = {CORE = ["a"]}} {
  }
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  // expected-error@+1 {{needs 3 operands for each replicated argument}}
  "tf_device.replicate"(%x) <{n = 3 : i32}> ({
    tf_device.return
  }) : (tensor<i32>) -> ()
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  // expected-error@+1 {{needs 2 results, 2 for each value}}
  %0 = "tf_device.replicate"() <{n = 2 : i32}> ({
    tf_device.return %x : tensor<i32>
  }) : () -> tensor<i32>
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  // expected-error@+1 {{needs segment sizes of (0, 0)}}
  "tf_device.replicate"() <{n = 2 : i32, operandSegmentSizes = array<i32: 2, 0>}> ({
    tf_device.return
  }) : () -> ()
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  "tf_device.cluster"() ({
    // expected-error@+1 {{Expected 0 results, but got 1}}
    %0 = "tf_device.return"() : () -> tensor<i32>
  }) : () -> ()
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  // expected-error@+1 {{does not reference a valid function}}
  "tf_device.cluster_func"() {func = @missing} : () -> ()
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  // expected-error@+1 {{requires attribute 'host'}}
  "tf_device.remote_run"() {callee = @f} : () -> ()
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  // expected-error@+1 {{requires attribute 'key'}}
  "tf_device.send"(%x) {dst_host = "a"} : (tensor<i32>) -> ()
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  // expected-error@+1 {{requires attribute 'src_host'}}
  %0 = "tf_device.receive"() {key = "a"} : () -> tensor<i32>
  return
}
