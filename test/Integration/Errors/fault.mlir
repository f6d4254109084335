// A kernel fault names the kernel.
// REQUIRES: gpu && !compute-sanitizer
// RUN: %lower %s | not %run | FileCheck %s

// CHECK: mgpu: error in mgpuStreamSynchronize: a kernel faulted:
// CHECK-SAME: launched since the last good wait: 'main_kernel'
// CHECK-SAME: (parameter 2, {{.*}} is host memory that is not registered{{.*}})
// CHECK-NOT: {{.}}
func.func @main() {
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %unregistered = memref.alloc() : memref<i32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    memref.store %one, %unregistered[] : memref<i32>
    gpu.terminator
  }
  return
}
