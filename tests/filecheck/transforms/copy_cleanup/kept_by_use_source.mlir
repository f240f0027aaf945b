// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -p 'copy-cleanup{assume-noalias=true}' > %t
// RUN: kernelgen-opt %s -split-input-file -allow-unregistered-dialect -copy-cleanup=assume-noalias=true --remarks -verify-diagnostics
// RUN: xdsl-opt %s --split-input-file --allow-unregistered-dialect -f kernelgen -t kernelgen | cmp - %t

func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source is written at}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  memref.store %k, %s[%i] : memref<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source is freed at}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  scf.if %p {
    memref.dealloc %s : memref<4xi32>
  }
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source may be written by 'memref.store'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  memref.store %k, %o[%i] : memref<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

memref.global @g : memref<4xi32> = dense<1>
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source may be written by 'memref.store'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %g = memref.get_global @g : memref<4xi32>
  memref.store %k, %g[%i] : memref<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

memref.global @g : memref<4xi32> = dense<1>
func.func @f(%o: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %s = memref.get_global @g : memref<4xi32>
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source may be written by 'memref.store'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  memref.store %k, %o[%i] : memref<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

memref.global "private" @g : memref<4xi32> = dense<1>
func.func @f(%n: index, %i: index, %k: i32, %p: i1) -> i32 {
  %s = memref.get_global @g : memref<4xi32>
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source is written at}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %h = memref.get_global @g : memref<4xi32>
  memref.store %k, %h[%i] : memref<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source may be written by 'my.effect'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  "my.effect"() : () -> ()
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

memref.global "private" @g : memref<4xi32> = dense<1>
func.func @f(%n: index, %i: index, %k: i32, %p: i1) -> i32 {
  %s = memref.get_global @g : memref<4xi32>
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source may be written by 'my.effect'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  "my.effect"() : () -> ()
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source may be written by 'gpu.wait'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  gpu.wait
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%n: index, %i: index, %k: i32, %p: i1) -> i32 {
  %s = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%s : memref<4xi32>)
  "my.keep"(%s) : (memref<4xi32>) -> ()
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source may be written by 'my.effect'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  "my.effect"() : () -> ()
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%o: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %s = "my.buffer"() : () -> memref<4xi32>
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source may be written by 'memref.store'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  memref.store %k, %o[%i] : memref<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%box: memref<memref<4xi32>>, %i: index, %k: i32, %p: i1) -> i32 {
  %s = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%s : memref<4xi32>)
  memref.store %s, %box[] : memref<memref<4xi32>>
  %o = memref.load %box[] : memref<memref<4xi32>>
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source may be written by 'memref.store'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  memref.store %k, %o[%i] : memref<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func private @write(%m: memref<4xi32>, %i: index, %k: i32) {
  memref.store %k, %m[%i] : memref<4xi32>
  return
}
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source is written at}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  call @write(%s, %i, %k) : (memref<4xi32>, index, i32) -> ()
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

memref.global @g : memref<4xi32> = dense<1>
func.func private @write(%i: index, %k: i32) {
  %g = memref.get_global @g : memref<4xi32>
  memref.store %k, %g[%i] : memref<4xi32>
  return
}
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source may be written by 'func.call'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  call @write(%i, %k) : (index, i32) -> ()
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func private @external()
func.func private @outer() {
  call @external() : () -> ()
  return
}
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source may be written by 'func.call'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  call @outer() : () -> ()
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source may be written by 'func.call'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %y = call @f(%s, %i, %k, %p) : (memref<4xi32>, index, i32, i1) -> i32
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func private @same(%m: memref<4xi32>) -> memref<4xi32> {
  return %m : memref<4xi32>
}
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source is written at}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %r = call @same(%s) : (memref<4xi32>) -> memref<4xi32>
  memref.store %k, %r[%i] : memref<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

memref.global "private" @g : memref<4xi32> = dense<1>
func.func private @global() -> memref<4xi32> {
  %g = memref.get_global @g : memref<4xi32>
  return %g : memref<4xi32>
}
func.func @f(%n: index, %i: index, %k: i32, %p: i1) -> i32 {
  %s = memref.get_global @g : memref<4xi32>
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source is written at}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %r = call @global() : () -> memref<4xi32>
  memref.store %k, %r[%i] : memref<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func private @shared(%k: i32) -> memref<4xi32> {
  %m = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%m : memref<4xi32>)
  "my.keep"(%m) : (memref<4xi32>) -> ()
  return %m : memref<4xi32>
}
func.func @f(%n: index, %i: index, %k: i32, %p: i1) -> i32 {
  %s = call @shared(%k) : (i32) -> memref<4xi32>
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source may be written by 'my.effect'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  "my.effect"() : () -> ()
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %v = bufferization.to_tensor %s restrict writable : memref<4xi32> to tensor<4xi32>
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source may be written by 'linalg.fill'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %y = linalg.fill ins(%k : i32) outs(%v : tensor<4xi32>) -> tensor<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source is written at}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %x = scf.for %j = %i to %i step %i iter_args(%a = %k) -> i32 {
    %y = memref.load %t[%i] : memref<4xi32>
    memref.store %k, %s[%i] : memref<4xi32>
    scf.yield %y : i32
  }
  return %x : i32
}

// -----

func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source is written at}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  cf.br ^loop
  ^loop:
  %x = memref.load %t[%i] : memref<4xi32>
  cf.br ^latch
  ^latch:
  memref.store %k, %s[%i] : memref<4xi32>
  cf.cond_br %p, ^loop, ^done
  ^done:
  return %x : i32
}

// -----

func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source is written at}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %v = memref.subview %s[1] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 1>>
  memref.store %k, %v[%i] : memref<2xi32, strided<[1], offset: 1>>
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its target is written at}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  memref.store %k, %t[%i] : memref<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its target may be written at}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %o = memref.alloc() : memref<4xi32>
  %v = arith.select %p, %t, %o : memref<4xi32>
  memref.store %k, %v[%i] : memref<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%n: index, %i: index, %k: i32, %p: i1) -> i32 {
  %s = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%s : memref<4xi32>)
  memref.store %k, %s[%i] : memref<4xi32>
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its target is written at}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  memref.store %k, %t[%i] : memref<4xi32>
  %y = memref.load %s[%i] : memref<4xi32>
  vector.print %y : i32
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

memref.global "private" constant @c : memref<4xi32> = dense<[1, 2, 3, 4]>
func.func @f(%n: index, %i: index, %k: i32, %p: i1) -> i32 {
  %s = memref.get_global @c : memref<4xi32>
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its target is written at}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  memref.store %k, %t[%i] : memref<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its target escapes through 'my.keep'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  "my.keep"(%t) : (memref<4xi32>) -> ()
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func private @keep(%m: memref<4xi32>) {
  %a = memref.extract_aligned_pointer_as_index %m : memref<4xi32> -> index
  vector.print %a : index
  return
}
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its target escapes through 'func.call'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  call @keep(%t) : (memref<4xi32>) -> ()
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

memref.global "private" constant @c : memref<4xi32> = dense<[1, 2, 3, 4]>
func.func @f(%n: index, %i: index, %k: i32, %p: i1) -> i32 {
  %s = memref.get_global @c : memref<4xi32>
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its target escapes through 'my.async'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  "my.async"() ({
    %y = memref.load %t[%i] : memref<4xi32>
  }) : () -> ()
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its target may be freed by 'memref.dealloc'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %o = memref.alloc() : memref<4xi32>
  %v = arith.select %p, %t, %o : memref<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  memref.dealloc %v : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %s = arith.select %p, %a, %b : memref<4xi32>
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{both its source and its target are among a choice}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %v = arith.select %p, %t, %a : memref<4xi32>
  %x = memref.load %v[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark-re @+1 {{'memref.load' at {{.*}} relies on an alignment that its source may lack}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %x = memref.load %t[%i] {alignment = 16 : i64} : memref<4xi32>
  return %x : i32
}

// -----

func.func private @aligned(%m: memref<4xi32>, %i: index) -> i32 {
  %a = memref.assume_alignment %m, 16 : memref<4xi32>
  %x = memref.load %a[%i] : memref<4xi32>
  return %x : i32
}
func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark-re @+1 {{'func.call' at {{.*}} relies on an alignment that its source may lack}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %x = call @aligned(%t, %i) : (memref<4xi32>, index) -> i32
  return %x : i32
}

// -----

func.func @f(%s: memref<4xi32, strided<[2], offset: 1>>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark-re @+1 {{'memref.reinterpret_cast' at {{.*}} cannot take the layout of its source}}
  memref.copy %s, %t : memref<4xi32, strided<[2], offset: 1>> to memref<4xi32>
  %c = memref.cast %t : memref<4xi32> to memref<4xi32, strided<[?], offset: ?>>
  %v = memref.reinterpret_cast %c to offset: [0], sizes: [2], strides: [1] : memref<4xi32, strided<[?], offset: ?>> to memref<2xi32>
  %x = memref.load %v[%i] : memref<2xi32>
  return %x : i32
}

// -----

func.func @f(%s: memref<4xi32, strided<[2], offset: 1>>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark-re @+1 {{'memref.cast' at {{.*}} cannot take the layout of its source}}
  memref.copy %s, %t : memref<4xi32, strided<[2], offset: 1>> to memref<4xi32>
  %c = memref.cast %t : memref<4xi32> to memref<4xi32, strided<[?], offset: ?>>
  %v = arith.select %p, %c, %c : memref<4xi32, strided<[?], offset: ?>>
  %m = memref.cast %v : memref<4xi32, strided<[?], offset: ?>> to memref<4xi32>
  %x = memref.load %m[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func private @get(%m: memref<4xi32>, %i: index) -> i32 {
  %x = memref.load %m[%i] : memref<4xi32>
  return %x : i32
}
func.func @f(%s: memref<4xi32, strided<[2], offset: 1>>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark-re @+1 {{'func.call' at {{.*}} cannot take the layout of its source}}
  memref.copy %s, %t : memref<4xi32, strided<[2], offset: 1>> to memref<4xi32>
  %x = call @get(%t, %i) : (memref<4xi32>, index) -> i32
  return %x : i32
}

// -----

func.func private @stride(%m: memref<4xi32, strided<[?], offset: ?>>) -> i32 {
  %r:4 = memref.extract_strided_metadata %m : memref<4xi32, strided<[?], offset: ?>> -> memref<i32>, index, index, index
  %x = arith.index_cast %r#3 : index to i32
  %y = memref.load %r#0[] : memref<i32>
  return %x : i32
}
func.func @f(%s: memref<4xi32, strided<[2], offset: 1>>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark-re @+1 {{'func.call' at {{.*}} cannot take the layout of its source}}
  memref.copy %s, %t : memref<4xi32, strided<[2], offset: 1>> to memref<4xi32>
  %c = memref.cast %t : memref<4xi32> to memref<4xi32, strided<[?], offset: ?>>
  %x = call @stride(%c) : (memref<4xi32, strided<[?], offset: ?>>) -> i32
  %y = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%s: memref<4xi32, strided<[2], offset: 1>>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark-re @+1 {{'vector.load' at {{.*}} may run past a row's end, and its source has other strides}}
  memref.copy %s, %t : memref<4xi32, strided<[2], offset: 1>> to memref<4xi32>
  %v = vector.load %t[%i] : memref<4xi32>, vector<2xi32>
  %x = vector.extract %v[1] : i32 from vector<2xi32>
  return %x : i32
}

// -----

func.func @f(%s: memref<4xi32, 1>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{it moves data between memory spaces}}
  memref.copy %s, %t : memref<4xi32, 1> to memref<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%s: memref<*xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source is unranked}}
  memref.copy %s, %t : memref<*xi32> to memref<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%s: memref<2x2xi32, strided<[4, 1]>>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<2x2xi32>
  // expected-remark-re @+1 {{'memref.collapse_shape' at {{.*}} cannot take the layout of its source}}
  memref.copy %s, %t : memref<2x2xi32, strided<[4, 1]>> to memref<2x2xi32>
  %c = memref.collapse_shape %t [[0, 1]] : memref<2x2xi32> into memref<4xi32>
  %x = memref.load %c[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%s: memref<4xi32>) -> memref<4xi32> {
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its target is returned at}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  return %t : memref<4xi32>
}

// -----

func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> (i32, i32) {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
  %x = memref.load %t[%i] : memref<4xi32>
  scf.if %p {
  // expected-remark @+1 {{its target is already used at}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  }
  %y = memref.load %t[%i] : memref<4xi32>
  return %x, %y : i32, i32
}

// -----

func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  scf.if %p {
    // expected-remark @+1 {{on a path without the copy}}
    memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  }
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  cf.cond_br %p, ^copy, ^read
^copy:
  // expected-remark @+1 {{on a path without the copy}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  cf.br ^read
^read:
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

// Each iteration reads the copy that the one before it made.
// obstacle: load %old => load %s
func.func @f(%s: memref<4xi32>, %first: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  %last = affine.for %j = 0 to 2 iter_args(%old = %first) -> memref<4xi32> {
    memref.store %k, %s[%i] : memref<4xi32>
    %t = memref.alloc() : memref<4xi32>
    // expected-remark-re @+1 {{its target is used at {{.*}}, on a path without the copy}}
    memref.copy %s, %t : memref<4xi32> to memref<4xi32>
    %x = memref.load %old[%i] : memref<4xi32>
    vector.print %x : i32
    affine.yield %t : memref<4xi32>
  }
  return
}

// -----

// The source is dead after the copy, but only until the next iteration.
func.func @f(%i: index, %k: i32, %p: i1) {
  %s = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%s : memref<4xi32>)
  memref.store %k, %s[%i] : memref<4xi32>
  affine.for %j = 0 to 2 {
    %t = memref.alloc() : memref<4xi32>
    // expected-remark @+1 {{its source must not change}}
    memref.copy %s, %t : memref<4xi32> to memref<4xi32>
    memref.store %k, %t[%i] : memref<4xi32>
    %x = memref.load %t[%i] : memref<4xi32>
    vector.print %x : i32
  }
  return
}

// -----

func.func @f(%i: index, %k: i32, %p: i1) -> i32 {
  %a = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%a : memref<4xi32>)
  memref.store %k, %a[%i] : memref<4xi32>
  %s = memref.reinterpret_cast %a to offset: [0], sizes: [4], strides: [0] : memref<4xi32> to memref<4xi32, strided<[0]>>
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its source must not change}}
  memref.copy %s, %t : memref<4xi32, strided<[0]>> to memref<4xi32>
  memref.store %k, %t[%i] : memref<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}

// -----

func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  // expected-remark @+2 {{it converts its elements}}
  %t = memref.alloc() : memref<4xi64>
  linalg.copy ins(%s : memref<4xi32>) outs(%t : memref<4xi64>)
  return
}

// -----

func.func @f(%s: memref<4xi32>, %i: index, %k: i32, %p: i1) {
  "my.parallel"() ({
    %t = memref.alloc() : memref<4xi32>
    // expected-remark @+1 {{it is inside 'my.parallel'}}
    memref.copy %s, %t : memref<4xi32> to memref<4xi32>
    %x = memref.load %t[%i] : memref<4xi32>
  }) : () -> ()
  return
^never:
  %u = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{never reached}}
  memref.copy %s, %u : memref<4xi32> to memref<4xi32>
  %y = memref.load %u[%i] : memref<4xi32>
  return
}

// -----

%s = memref.alloc() : memref<4xi32>
// expected-remark @+1 {{it is not in a function}}
memref.copy %s, %s : memref<4xi32> to memref<4xi32>

// -----

// The next iteration reads the buffer, at a place that comes before the copy.
// obstacle: load %b => load %s
func.func @f(%s: memref<4xi32>, %i: index, %k: i32) -> i32 {
  %r:2 = affine.for %n = 0 to 3 iter_args(%b = %s, %sum = %k) -> (memref<4xi32>, i32) {
    %t = memref.alloc() : memref<4xi32>
    linalg.fill ins(%k : i32) outs(%t : memref<4xi32>)
    %x = memref.load %b[%i] : memref<4xi32>
    // expected-remark @+1 {{its target is already used}}
    memref.copy %s, %t : memref<4xi32> to memref<4xi32>
    affine.yield %t, %x : memref<4xi32>, i32
  }
  return %r#1 : i32
}

// -----

func.func @f(%s: memref<4xi32>, %o: memref<4xi32>, %i: index, %p: i1) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  %v = arith.select %p, %t, %o : memref<4xi32>
  // expected-remark @+1 {{its target is passed on to 'arith.select'}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  %x = memref.load %v[%i] : memref<4xi32>
  return %x : i32
}

// -----

// The two views share one element.
func.func @f(%s: memref<4xi32>, %i: index, %k: i32) -> i32 {
  %low = memref.subview %s[0] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1]>>
  %high = memref.subview %s[1] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 1>>
  %t = memref.alloc() : memref<2xi32>
  // expected-remark @+1 {{its source is written at}}
  memref.copy %low, %t : memref<2xi32, strided<[1]>> to memref<2xi32>
  linalg.fill ins(%k : i32) outs(%high : memref<2xi32, strided<[1], offset: 1>>)
  %x = memref.load %t[%i] : memref<2xi32>
  return %x : i32
}

// -----

// The source is never read again, but it is written after the target's last write.
func.func @f(%i: index, %k: i32, %j: i32) -> i32 {
  %s = memref.alloc() : memref<4xi32>
  linalg.fill ins(%k : i32) outs(%s : memref<4xi32>)
  memref.store %k, %s[%i] : memref<4xi32>
  %t = memref.alloc() : memref<4xi32>
  // expected-remark @+1 {{its target is written at}}
  memref.copy %s, %t : memref<4xi32> to memref<4xi32>
  memref.store %j, %t[%i] : memref<4xi32>
  %x = memref.load %t[%i] : memref<4xi32>
  memref.store %k, %s[%i] : memref<4xi32>
  return %x : i32
}
