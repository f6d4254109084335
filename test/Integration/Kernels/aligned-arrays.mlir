// LLVM merges these loads into one, so the array must be aligned for that.
// RUN: %legalize %s | %lower | FileCheck %s
// REQUIRES: cuda
// CHECK: .shared .align 16 .b8 __wg_sum_1[32]

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @sum(%out: memref<f32>)
        workgroup(%odd: memref<3xf32, #gpu.address_space<workgroup>>, %row: memref<8xf32, #gpu.address_space<workgroup>>) kernel {
      %x = gpu.thread_id x
      %own = memref.load %out[] : memref<f32>
      memref.store %own, %row[%x] : memref<8xf32, #gpu.address_space<workgroup>>
      gpu.barrier
      %a = affine.load %row[0] : memref<8xf32, #gpu.address_space<workgroup>>
      %b = affine.load %row[1] : memref<8xf32, #gpu.address_space<workgroup>>
      %sum = arith.addf %a, %b : f32
      memref.store %sum, %out[] : memref<f32>
      gpu.return
    }
  }
}
