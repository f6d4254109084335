// mgpu-legalize, as a plugin of mlir-opt.
// DEFINE: %{opt} = mlir-opt %s --load-pass-plugin=%build/lib/libmgpu-passes.so
// RUN: %{opt} --pass-pipeline='builtin.module(mgpu-legalize)' \
// RUN:   | FileCheck %s --check-prefixes=CHECK,SHUFFLE
// RUN: %{opt} --pass-pipeline='builtin.module(mgpu-legalize{has-redux=true})' \
// RUN:   | FileCheck %s --check-prefixes=CHECK,REDUX

// A synchronous operation gets a stream of its own, and the host waits for that.
// CHECK-LABEL: func @synchronous
// CHECK-NEXT: %[[START:.*]] = gpu.wait async
// CHECK-NEXT: %[[DATA:.*]], %[[DONE:.*]] = gpu.alloc async [%[[START]]] (%arg0)
// CHECK-NEXT: gpu.wait [%[[DONE]]]
// CHECK-NEXT: %[[START:.*]] = gpu.wait async
// CHECK-NEXT: %[[DONE:.*]] = gpu.dealloc async [%[[START]]] %[[DATA]]
// CHECK-NEXT: gpu.wait [%[[DONE]]]
func.func @synchronous(%n: index) {
  %data = gpu.alloc (%n) : memref<?xf32>
  gpu.dealloc %data : memref<?xf32>
  return
}

// One that waits for a token stays on that token's stream.
// CHECK-LABEL: func @dependent
// CHECK-NEXT: %[[START:.*]] = gpu.wait async
// CHECK-NEXT: %[[DONE:.*]] = gpu.memcpy async [%[[START]]] %arg0, %arg1
// CHECK-NEXT: gpu.wait [%[[DONE]]]
func.func @dependent(%to: memref<4xf32>, %from: memref<4xf32>) {
  %start = gpu.wait async
  gpu.memcpy [%start] %to, %from : memref<4xf32>, memref<4xf32>
  return
}

// The lowering takes exactly one dependency.
// CHECK-LABEL: func @none_or_two
// CHECK-NEXT: %[[OTHER:.*]] = gpu.wait async
// CHECK-NEXT: %[[START:.*]] = gpu.wait async
// CHECK-NEXT: %[[FILLED:.*]] = gpu.memset async [%[[START]]]
// CHECK-NEXT: %[[BOTH:.*]] = gpu.wait async [%[[OTHER]], %[[FILLED]]]
// CHECK-NEXT: gpu.dealloc async [%[[BOTH]]]
func.func @none_or_two(%data: memref<4xf32>, %value: f32) {
  %other = gpu.wait async
  %filled = gpu.memset async %data, %value : memref<4xf32>, f32
  %freed = gpu.dealloc async [%other, %filled] %data : memref<4xf32>
  gpu.wait [%freed]
  return
}

// A host_shared allocation lowers only without a token.
// CHECK-LABEL: func @shared
// CHECK-NEXT: %[[START:.*]] = gpu.wait async
// CHECK-NEXT: gpu.alloc host_shared () : memref<4xf32>
// CHECK-NEXT: gpu.alloc host_shared () : memref<8xf32>
// CHECK-NEXT: gpu.wait [%[[START]]]
func.func @shared() {
  %start = gpu.wait async
  %plain = gpu.alloc host_shared () : memref<4xf32>
  %queued, %done = gpu.alloc async [%start] host_shared () : memref<8xf32>
  gpu.wait [%done]
  return
}

gpu.module @kernels {
  // CHECK-LABEL: func @float_sum
  // CHECK: llvm.nvvm.activemask
  // CHECK-COUNT-5: nvvm.shfl.sync idx
  // CHECK-NOT: gpu.subgroup_reduce
  gpu.func @float_sum(%value: f32) -> f32 {
    %sum = gpu.subgroup_reduce add %value : (f32) -> f32
    gpu.return %sum : f32
  }

  // From sm_80 on, this one is a single instruction.
  // CHECK-LABEL: func @integer_sum
  // SHUFFLE-COUNT-5: nvvm.shfl.sync idx
  // REDUX-NEXT: gpu.subgroup_reduce add
  gpu.func @integer_sum(%value: i32) -> i32 {
    %sum = gpu.subgroup_reduce add %value uniform : (i32) -> i32
    gpu.return %sum : i32
  }
}
