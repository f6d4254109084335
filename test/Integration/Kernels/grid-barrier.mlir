// 40 blocks wait for each other in an ordinary launch: a GPU holds them all at
// once, however few cores the host has.
// REQUIRES: kernels
// RUN: %lower %s | %run | FileCheck %s

func.func @main() {
  %c1 = arith.constant 1 : index
  %blocks = arith.constant 40 : index
  %zero = arith.constant 0 : i32
  %arrived = gpu.alloc host_shared () : memref<i32>
  memref.store %zero, %arrived[] : memref<i32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %one = arith.constant 1 : i32
    %all = arith.constant 40 : i32
    %before = memref.atomic_rmw addi %one, %arrived[] : (i32, memref<i32>) -> i32
    %last = scf.while : () -> i32 {
      %seen = memref.atomic_rmw maxs %one, %arrived[] : (i32, memref<i32>) -> i32
      %missing = arith.cmpi slt, %seen, %all : i32
      scf.condition(%missing) %seen : i32
    } do {
    ^bb0(%seen: i32):
      scf.yield
    }
    %isFirst = arith.cmpi ult, %before, %one : i32
    scf.if %isFirst {
      // CHECK: the first block saw 40
      gpu.printf "the first block saw %d\n", %last : i32
    }
    gpu.terminator
  }
  return
}
