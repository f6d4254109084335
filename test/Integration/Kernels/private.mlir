// Each thread has its own arrays and its own stack, across a barrier too.
// REQUIRES: kernels
// RUN: %lower %s | %run | FileCheck %s
// RUN: sed 's|// gpu.barrier|gpu.barrier|' %s | %lower | %run | FileCheck %s

module attributes {gpu.container_module} {
gpu.module @kernels {
  func.func @fibonacci(%n: i32) -> i32 {
    %one = arith.constant 1 : i32
    %small = arith.cmpi sle, %n, %one : i32
    %result = scf.if %small -> i32 {
      scf.yield %n : i32
    } else {
      %n1 = arith.subi %n, %one : i32
      %n2 = arith.subi %n1, %one : i32
      %a = func.call @fibonacci(%n1) : (i32) -> i32
      %b = func.call @fibonacci(%n2) : (i32) -> i32
      %sum = arith.addi %a, %b : i32
      scf.yield %sum : i32
    }
    return %result : i32
  }

  gpu.func @tables(%out: memref<8xi32>, %length: index)
      private(%table : memref<8xi32, #gpu.address_space<private>>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %t = gpu.thread_id x
    %copy = memref.alloca() : memref<8xi32>
    scf.for %i = %c0 to %length step %c1 {
      %sum = arith.addi %i, %t : index
      %n = arith.index_cast %sum : index to i32
      %value = func.call @fibonacci(%n) : (i32) -> i32
      memref.store %value, %table[%i] : memref<8xi32, #gpu.address_space<private>>
      memref.store %n, %copy[%i] : memref<8xi32>
    }
    // gpu.barrier
    %value = memref.load %table[%t] : memref<8xi32, #gpu.address_space<private>>
    %n = memref.load %copy[%t] : memref<8xi32>
    %sum = arith.addi %value, %n : i32
    memref.store %sum, %out[%t] : memref<8xi32>
    gpu.return
  }
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %out = gpu.alloc host_shared () : memref<8xi32>
  gpu.launch_func @kernels::@tables blocks in (%c1, %c1, %c1) threads in (%c8, %c1, %c1)
    args(%out : memref<8xi32>, %c8 : index)
  // fibonacci(2t) + 2t
  // CHECK: ( 0, 3, 7, 14, 29, 65, 156, 391 )
  %all = vector.load %out[%c0] : memref<8xi32>, vector<8xi32>
  vector.print %all : vector<8xi32>
  return
}
}
