// Which functions leave their last wait to the pushed stream.
// RUN: mlir-opt %s --split-input-file --load-pass-plugin=%build/lib/libmgpu-passes.so \
// RUN:   --pass-pipeline='builtin.module(mgpu-batch{async})' | FileCheck %s

// A caller in the program counts on the wait.
// CHECK-LABEL: func.func @called
// CHECK:         llvm.call @mgpuBatchEnd()
func.func @called(%cell: memref<f32>, %x: f32) {
  gpu.memset %cell, %x : memref<f32>, f32
  return
}

// CHECK-LABEL: func.func @entry
// CHECK:         llvm.call @mgpuBatchEndAsync()
func.func @entry(%cell: memref<f32>, %x: f32) {
  func.call @called(%cell, %x) : (memref<f32>, f32) -> ()
  return
}

// -----

// The device must be done with the stack before the return.
// CHECK-LABEL: func.func @stack
// CHECK:         llvm.call @mgpuBatchEnd()
func.func @stack(%x: f32) {
  %cell = memref.alloca() : memref<f32>
  gpu.memset %cell, %x : memref<f32>, f32
  return
}

// -----

memref.global "private" @stage : memref<f32> = dense<0.0>

// The next call's store would overtake this call's copy.
// CHECK-LABEL: func.func @staged
// CHECK:         llvm.call @mgpuBatchEnd()
func.func @staged(%cell: memref<f32>, %x: f32) {
  %stage = memref.get_global @stage : memref<f32>
  memref.store %x, %stage[] : memref<f32>
  gpu.memcpy %cell, %stage : memref<f32>, memref<f32>
  return
}
