// RUN: kernelgen-opt %s -split-input-file -verify-diagnostics

func.func @f(%x: tensor<i32>) {
  // expected-error@+1 {{cannot hold 'tf.NoOp' outside an island}}
  tf_executor.graph {
    "tf.NoOp"() : () -> ()
  }
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  // expected-error@+1 {{has results (tensor<i32>), but fetches ()}}
  %0 = "tf_executor.graph"() ({
    tf_executor.fetch
  }) : () -> tensor<i32>
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  // expected-error@+1 {{needs its controls to come last}}
  %0 = tf_executor.graph {
    %c = tf_executor.island {
    }
    tf_executor.fetch %c, %x : !tf_executor.control, tensor<i32>
  }
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  // expected-error@+1 {{'tf_executor.island' expects parent op 'tf_executor.graph'}}
  %c = tf_executor.island {
  }
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  tf_executor.graph {
    // expected-error@+1 {{takes only !tf_executor.control}}
    %c = "tf_executor.island"(%x) ({
      tf_executor.yield
    }) : (tensor<i32>) -> !tf_executor.control
  }
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  tf_executor.graph {
    // expected-error@+1 {{has results (), but needs (!tf_executor.control)}}
    "tf_executor.island"() ({
      tf_executor.yield
    }) : () -> ()
  }
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  tf_executor.graph {
    // expected-error@+1 {{expected an op in generic form}}
    %c = tf_executor.island wraps tf.NoOp
  }
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  scf.execute_region {
    // expected-error@+1 {{'tf_executor.yield' expects parent op 'tf_executor.island'}}
    tf_executor.yield
  }
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  scf.execute_region {
    // expected-error@+1 {{'tf_executor.fetch' expects parent op 'tf_executor.graph'}}
    tf_executor.fetch
  }
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  tf_executor.graph {
    // expected-error@+1 {{expected 2 operands, but got 1}}
    %0:3 = tf_executor.Switch %x : tensor<i32>
  }
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  tf_executor.graph {
    // expected-error@+1 {{needs 3 results}}
    %0:2 = tf_executor.Switch %x, %x : (tensor<i32>, tensor<i32>) -> (tensor<i32>, !tf_executor.control)
  }
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  tf_executor.graph {
    // expected-error@+1 {{requires 'num_outs', from 1}}
    %0 = tf_executor._SwitchN %x, %x of 0 : tensor<i32>
  }
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  tf_executor.graph {
    // expected-error@+1 {{needs 1 operands before its controls, not 0}}
    %0:3 = tf_executor.Merge : () -> (tensor<i32>, tensor<i32>, !tf_executor.control)
  }
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  tf_executor.graph {
    // expected-error@+1 {{requires attribute 'frame_name'}}
    %0:2 = "tf_executor.Enter"(%x) : (tensor<i32>) -> (tensor<i32>, !tf_executor.control)
  }
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  tf_executor.graph {
    // expected-error@+1 {{needs result #1 to be !tf_executor.control}}
    %0:2 = "tf_executor.Exit"(%x) : (tensor<i32>) -> (tensor<i32>, tensor<i32>)
  }
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  tf_executor.graph {
    // expected-error@+1 {{needs 1 operands before its controls, not 2}}
    %0:2 = "tf_executor.LoopCond"(%x, %x) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, !tf_executor.control)
  }
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  tf_executor.graph {
    // expected-error@+1 {{needs 3 results}}
    %0 = "tf_executor.NextIteration.Source"() : () -> tensor<i32>
  }
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  tf_executor.graph {
    // expected-error@+1 {{needs the token of a source}}
    "tf_executor.NextIteration.Sink"(%x, %x) : (tensor<i32>, tensor<i32>) -> ()
  }
  return
}

// -----

func.func @f(%x: tensor<i32>) {
  tf_executor.graph {
    // expected-error@+1 {{needs 'after' to be !tf_executor.control}}
    %0 = "tf_executor.ControlTrigger"(%x) : (tensor<i32>) -> !tf_executor.control
  }
  return
}
