// A device global starts at its initial value, and lasts from launch to launch.
// REQUIRES: kernels
// RUN: %lower %s | %run | FileCheck %s

module attributes {gpu.container_module} {
gpu.module @kernels {
  memref.global "private" constant @primes : memref<4xi32, 4> = dense<[2, 3, 5, 7]>
  memref.global "private" @totals : memref<4xi32, 1> = dense<[100, 200, 300, 400]>

  gpu.func @add() kernel {
    %t = gpu.thread_id x
    %primes = memref.get_global @primes : memref<4xi32, 4>
    %totals = memref.get_global @totals : memref<4xi32, 1>
    %prime = memref.load %primes[%t] : memref<4xi32, 4>
    %total = memref.load %totals[%t] : memref<4xi32, 1>
    %sum = arith.addi %total, %prime : i32
    memref.store %sum, %totals[%t] : memref<4xi32, 1>
    gpu.return
  }

  // CHECK-DAG: 0: 104
  // CHECK-DAG: 1: 206
  // CHECK-DAG: 2: 310
  // CHECK-DAG: 3: 414
  gpu.func @report() kernel {
    %t = gpu.thread_id x
    %totals = memref.get_global @totals : memref<4xi32, 1>
    %total = memref.load %totals[%t] : memref<4xi32, 1>
    gpu.printf "%ld: %d\n", %t, %total : index, i32
    gpu.return
  }
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  gpu.launch_func @kernels::@add blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1)
  gpu.launch_func @kernels::@add blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1)
  gpu.launch_func @kernels::@report blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1)
  return
}
}
