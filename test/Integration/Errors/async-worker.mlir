// An error on a worker of the async runtime ends the process, and does not hang.
// UNSUPPORTED: compute-sanitizer
// RUN: %lower_async %s | not %run | FileCheck %s

func.func @main() {
  %done = async.execute {
    %t0 = gpu.wait async
    // CHECK: mgpu: error in mgpuMemAlloc: out of memory on device 0
    // CHECK-SAME: asked for 1 PiB, with 0 bytes in use, 0 bytes cached and {{.*}} free
    %huge, %t1 = gpu.alloc async [%t0] () : memref<1125899906842624xi8>
    gpu.wait [%t1]
    async.yield
  }
  async.await %done : !async.token
  return
}
