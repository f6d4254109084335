// Every thread of an odd-sized 3-D launch runs once, and knows where it is.
// REQUIRES: kernels
// RUN: %lower %s | %run | FileCheck %s
// The CPU device runs a kernel that has a barrier in a different way.
// RUN: sed 's|// gpu.barrier|gpu.barrier|' %s | %lower | %run | FileCheck %s

#flat = affine_map<(x, y, z)[nx, ny] -> ((z * ny + y) * nx + x)>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c5 = arith.constant 5 : index
  %c7 = arith.constant 7 : index
  %all = arith.constant 3150 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %visits = gpu.alloc host_shared () : memref<3150xi32>
  scf.for %i = %c0 to %all step %c1 {
    memref.store %zero, %visits[%i] : memref<3150xi32>
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c3, %gy = %c2, %gz = %c5)
             threads(%tx, %ty, %tz) in (%sx = %c7, %sy = %c5, %sz = %c3) {
    %block = affine.apply #flat(%bx, %by, %bz)[%gx, %gy]
    %thread = affine.apply #flat(%tx, %ty, %tz)[%sx, %sy]
    %i = affine.apply affine_map<(b, t) -> (b * 105 + t)>(%block, %thread)
    // gpu.barrier
    %before = memref.atomic_rmw addi %one, %visits[%i] : (i32, memref<3150xi32>) -> i32
    %lane = gpu.lane_id
    %expected = affine.apply affine_map<(t) -> (t mod 32)>(%thread)
    %agree = arith.cmpi eq, %lane, %expected : index
    cf.assert %agree, "warps are cut from the block with x running fastest"
    %last = arith.constant 3149 : index
    %isLast = arith.cmpi eq, %i, %last : index
    scf.if %isLast {
      // CHECK: block 2 1 4 of 3 2 5
      gpu.printf "block %ld %ld %ld of %ld %ld %ld\n", %bx, %by, %bz, %gx, %gy, %gz
        : index, index, index, index, index, index
      // CHECK-NEXT: thread 6 4 2 of 7 5 3
      gpu.printf "thread %ld %ld %ld of %ld %ld %ld\n", %tx, %ty, %tz, %sx, %sy, %sz
        : index, index, index, index, index, index
    }
    gpu.terminator
  }
  %once = scf.for %i = %c0 to %all step %c1 iter_args(%count = %zero) -> i32 {
    %n = memref.load %visits[%i] : memref<3150xi32>
    %isOne = arith.cmpi eq, %n, %one : i32
    %add = arith.extui %isOne : i1 to i32
    %next = arith.addi %count, %add : i32
    scf.yield %next : i32
  }
  // CHECK-NEXT: 3150
  vector.print %once : i32
  return
}
