// A kernel that is never launched is never compiled for the CPU device.
// RUN: %fresh
// RUN: mgpu-run %s | FileCheck %s
// CHECK: launched
// RUN: cat cache/mgpu-code/llvmcache-* > all && grep launched all && not grep unreached all

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @used() kernel {
      gpu.printf "launched\n"
      gpu.return
    }
    gpu.func @unused() kernel {
      gpu.printf "unreached\n"
      gpu.return
    }
  }
  func.func @other() {
    %1 = arith.constant 1 : index
    gpu.launch_func @kernels::@unused blocks in (%1, %1, %1) threads in (%1, %1, %1)
    return
  }
  func.func @main() {
    %1 = arith.constant 1 : index
    gpu.launch_func @kernels::@used blocks in (%1, %1, %1) threads in (%1, %1, %1)
    return
  }
}
