// One program may hold kernels that are outlined and kernels that are not,
// launched with and without `async`.
// REQUIRES: kernels
// RUN: mgpu-run %s 2>&1 | FileCheck %s --match-full-lines

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @append(%number: memref<i32>, %digit: i32) kernel {
      %ten = arith.constant 10 : i32
      %old = memref.load %number[] : memref<i32>
      %shifted = arith.muli %old, %ten : i32
      %new = arith.addi %shifted, %digit : i32
      memref.store %new, %number[] : memref<i32>
      gpu.return
    }
  }

  func.func @main() {
    %c1 = arith.constant 1 : index
    %one = arith.constant 1 : i32
    %two = arith.constant 2 : i32
    %three = arith.constant 3 : i32
    %number = gpu.alloc host_shared () : memref<i32>

    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
      memref.store %one, %number[] : memref<i32>
      gpu.terminator
    }
    gpu.launch_func @kernels::@append blocks in (%c1, %c1, %c1)
        threads in (%c1, %c1, %c1) args(%number : memref<i32>, %two : i32)

    %t0 = gpu.wait async
    %t1 = gpu.launch_func async [%t0] @kernels::@append blocks in (%c1, %c1, %c1)
        threads in (%c1, %c1, %c1) args(%number : memref<i32>, %three : i32)
    // A synchronous launch may wait for a token too.
    gpu.launch_func [%t1] @kernels::@append blocks in (%c1, %c1, %c1)
        threads in (%c1, %c1, %c1) args(%number : memref<i32>, %one : i32)
    %t2 = gpu.launch async
        blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
        threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
      %old = memref.load %number[] : memref<i32>
      %new = arith.muli %old, %two : i32
      memref.store %new, %number[] : memref<i32>
      gpu.terminator
    }
    gpu.wait [%t2]

    // The runner utilities are loaded.
    // CHECK: [2462]
    %any = memref.cast %number : memref<i32> to memref<*xi32>
    call @printMemrefI32(%any) : (memref<*xi32>) -> ()
    gpu.dealloc %number : memref<i32>
    return
  }

  func.func private @printMemrefI32(memref<*xi32>)
}
