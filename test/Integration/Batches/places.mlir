// Where mgpu-batch begins and ends batches, and what it says of that.
// DEFINE: %{batch} = mlir-opt %s --load-pass-plugin=%build/lib/libmgpu-passes.so --pass-pipeline
// RUN: %{batch}='builtin.module(mgpu-batch{remarks})' --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not='call @mgpuBatch'
// A later call of one of these functions would see unfinished work.
// RUN: %{batch}='builtin.module(mgpu-batch{async})' | not grep mgpuBatchEndAsync

!cell = memref<f32>
memref.global "private" @count : memref<i32> = dense<0>
memref.global "private" @lent : !cell = dense<0.0>
func.func private @clock()

// Its callers' batches hold it.
// CHECK-LABEL: func.func private @step
func.func private @step(%cell: !cell) {
  %zero = arith.constant 0.0 : f32
  gpu.memset %cell, %zero : !cell, f32
  return
}

func.func private @bump(%cell: !cell, %x: f32) {
  memref.store %x, %cell[] : !cell
  return
}

// CHECK-LABEL: func.func @loop_nest
// CHECK:         llvm.call @mgpuBatchBegin
// CHECK-NEXT:    scf.for
// CHECK:         llvm.call @mgpuBatchEnd()
// CHECK-NEXT:    call @clock
func.func @loop_nest(%cell: !cell, %n: index, %flag: i1, %x: f32) {
  %own = memref.alloc() : !cell
  scf.for %i = %n to %n step %n {
    func.call @bump(%own, %x) : (!cell, f32) -> ()
    %counter = memref.get_global @count : memref<i32>
    %seen = memref.load %counter[] : memref<i32>
    scf.if %flag {
      %view = memref.reinterpret_cast %cell to offset: [0], sizes: [], strides: [] : !cell to !cell
      func.call @step(%view) : (!cell) -> ()
    }
  }
  // expected-remark @below {{a batch ends, since 'func.call' calls code that the pass cannot see into}}
  func.call @clock() : () -> ()
  return
}

// CHECK-LABEL: func.func @readback
// CHECK:         scf.for
// CHECK-NEXT:      llvm.call @mgpuBatchBegin
// CHECK-NEXT:      call @step
// CHECK-NEXT:      gpu.memcpy
// CHECK-NEXT:      llvm.call @mgpuBatchEnd
// CHECK:           llvm.call @mgpuBatchBegin
// CHECK-NEXT:      call @step
// CHECK-NEXT:      llvm.call @mgpuBatchEnd
func.func @readback(%cell: !cell, %n: index, %flag: i1) {
  %copied = memref.alloc() : !cell
  %own = memref.alloc() : !cell
  scf.for %i = %n to %n step %n {
    func.call @step(%cell) : (!cell) -> ()
    gpu.memcpy %copied, %cell : !cell, !cell
    %either = arith.select %flag, %copied, %own : !cell
    // expected-remark @below {{'memref.load' is a host access to memory that the device may touch}}
    %x = memref.load %either[] : !cell
    func.call @step(%cell) : (!cell) -> ()
  }
  return
}

// CHECK-LABEL: func.func @escapes
// CHECK-COUNT-8: llvm.call @mgpuBatch
func.func @escapes(%cell: !cell, %slot: memref<!cell>, %n: index, %x: f32) {
  %stored = memref.alloc() : !cell
  memref.store %stored, %slot[] : memref<!cell>
  %addressed = memref.alloc() : !cell
  %address = memref.extract_aligned_pointer_as_index %addressed : !cell -> index
  %global = memref.get_global @lent : !cell
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %inside = memref.get_global @lent : !cell
    memref.store %x, %inside[] : !cell
    gpu.terminator
  }
  // expected-remark @below {{is a host access}}
  %a = memref.load %global[] : !cell
  func.call @step(%cell) : (!cell) -> ()
  // expected-remark @below {{is a host access}}
  %b = memref.load %stored[] : !cell
  func.call @step(%cell) : (!cell) -> ()
  // expected-remark @below {{is a host access}}
  memref.dealloc %addressed : !cell
  func.call @step(%cell) : (!cell) -> ()
  // expected-remark @below {{'vector.print' has effects that the pass cannot follow, such as output}}
  vector.print %a : f32
  return
}

// CHECK-LABEL: func.func @threads
// CHECK-COUNT-2: llvm.call @mgpuBatch
// CHECK:         async.execute
// CHECK-COUNT-2:   llvm.call @mgpuBatch
// CHECK:         scf.parallel
// CHECK-COUNT-2:   llvm.call @mgpuBatch
func.func @threads(%cell: !cell, %n: index) {
  func.call @step(%cell) : (!cell) -> ()
  // expected-remark @below {{'async.execute' is an async boundary}}
  %done = async.execute {
    func.call @step(%cell) : (!cell) -> ()
    // expected-remark @below {{'async.yield' is an async boundary}}
    async.yield
  }
  // expected-remark @below {{'scf.parallel' may run its body on other threads}}
  scf.parallel (%i) = (%n) to (%n) step (%n) {
    func.call @step(%cell) : (!cell) -> ()
  }
  return
}

// CHECK-LABEL: func.func @branches
// CHECK:         llvm.call @mgpuBatchBegin
// CHECK-NEXT:    cf.br ^[[LOOP:.*]]
// CHECK-NEXT:  ^[[LOOP]]:
// CHECK-NEXT:    call @step
// CHECK:         llvm.call @mgpuBatchEnd
// CHECK:         call @clock
func.func @branches(%cell: !cell, %flag: i1) {
  cf.br ^loop
^loop:
  func.call @step(%cell) : (!cell) -> ()
  // expected-remark @below {{leaves a loop of branches}}
  cf.cond_br %flag, ^loop, ^after
^after:
  func.call @clock() : () -> ()
  return
}

// CHECK-LABEL: func.func @entry
// CHECK-COUNT-2: llvm.call @mgpuBatch
func.func @entry(%cell: !cell) {
  func.call @step(%cell) : (!cell) -> ()
  // expected-remark @below {{'func.return' returns to a caller that may look}}
  return
}

// CHECK-LABEL: func.func @carried_by_other_regions
// CHECK-COUNT-4: llvm.call @mgpuBatch
func.func @carried_by_other_regions(%cell: !cell, %n: index, %value: !async.value<!cell>) {
  %own = memref.alloc() : !cell
  %reduced = scf.parallel (%i) = (%n) to (%n) step (%n) init (%own) -> !cell {
    scf.reduce(%cell : !cell) {
    ^bb0(%left: !cell, %right: !cell):
      scf.reduce.return %right : !cell
    }
  }
  func.call @step(%cell) : (!cell) -> ()
  // expected-remark @below {{is a host access}}
  %a = memref.load %reduced[] : !cell
  %done = async.execute (%value as %inside: !async.value<!cell>) {
    func.call @step(%cell) : (!cell) -> ()
    // expected-remark @below {{is a host access}}
    %b = memref.load %inside[] : !cell
    async.yield
  }
  return
}

// CHECK-LABEL: func.func @tokens
// CHECK:         llvm.call @mgpuBatchBegin
// CHECK:         scf.for
// CHECK:         gpu.wait [
// CHECK:         llvm.call @mgpuBatchEnd
// CHECK-NEXT:    gpu.wait [
// CHECK-NEXT:    gpu.wait [
func.func @tokens(%cell: !cell, %n: index, %x: f32) {
  %once = gpu.wait async
  scf.for %i = %n to %n step %n {
    %filled = gpu.memset async [%once] %cell, %x : !cell, f32
  }
  gpu.wait [%once]
  %twice = gpu.wait async [%once]
  %same = gpu.memset async [%twice] %cell, %x : !cell, f32
  // expected-remark @below {{'gpu.wait' destroys a stream that may have a later user}}
  gpu.wait [%twice]
  gpu.wait [%same]
  return
}

// CHECK-LABEL: func.func @nothing_to_gain
func.func @nothing_to_gain(%cell: !cell, %x: f32) -> !gpu.async.token {
  %stream = gpu.wait async
  %filled = gpu.memset async [%stream] %cell, %x : !cell, f32
  return %filled : !gpu.async.token
}

func.func private @mgpuMemRefFill(memref<*xf32>, !llvm.ptr, i64, !llvm.ptr) -> !llvm.ptr
func.func private @mgpuMemRefShow()

// CHECK-LABEL: func.func @memref_calls
// CHECK:         llvm.call @mgpuBatchBegin
// CHECK-NEXT:    call @mgpuMemRefFill
// CHECK-COUNT-3: llvm.call @mgpuBatch
func.func @memref_calls(%cell: !cell, %view: memref<*xf32>, %pattern: !llvm.ptr, %n: i64, %stream: !llvm.ptr) {
  %own = llvm.alloca %n x f32 : (i64) -> !llvm.ptr
  %0 = func.call @mgpuMemRefFill(%view, %own, %n, %stream) : (memref<*xf32>, !llvm.ptr, i64, !llvm.ptr) -> !llvm.ptr
  // expected-remark @below {{reads a pattern or a descriptor that the device may touch}}
  %1 = func.call @mgpuMemRefFill(%view, %pattern, %n, %stream) : (memref<*xf32>, !llvm.ptr, i64, !llvm.ptr) -> !llvm.ptr
  func.call @step(%cell) : (!cell) -> ()
  // expected-remark @below {{cannot see into}}
  func.call @mgpuMemRefShow() : () -> ()
  return
}

llvm.func weak @hook() {
  llvm.return
}

// CHECK-LABEL: func.func @hidden_code
// CHECK-COUNT-4: llvm.call @mgpuBatch
func.func @hidden_code(%cell: !cell) {
  func.call @step(%cell) : (!cell) -> ()
  // expected-remark @below {{cannot see into}}
  llvm.call @hook() : () -> ()
  func.call @step(%cell) : (!cell) -> ()
  // expected-remark @below {{cannot see into}}
  llvm.inline_asm "", "~{memory}" : () -> ()
  return
}

llvm.func @personality(...) -> i32

// CHECK-LABEL: llvm.func @invoked
// CHECK-COUNT-2: llvm.call @mgpuBatch
llvm.func @invoked() attributes {sym_visibility = "private"} {
  gpu.wait
  // expected-remark @below {{returns to a caller}}
  llvm.return
}

llvm.func @invokes() attributes {personality = @personality} {
  llvm.invoke @invoked() to ^done unwind ^failed : () -> ()
^done:
  llvm.return
^failed:
  %thrown = llvm.landingpad cleanup : !llvm.struct<(ptr, i32)>
  llvm.return
}
