// The operations of the gpu dialect that every device has.
// REQUIRES: kernels
// RUN: mgpu-run %s | FileCheck %s --match-full-lines

// Outlining copies this into the kernel, and the host has no use for it.
func.func @is_thread(%which: index) -> i1 {
  %t = gpu.global_id x
  %is = arith.cmpi eq, %t, %which : index
  return %is : i1
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c38 = arith.constant 38 : index
  %c64 = arith.constant 64 : index
  %bytes = arith.constant 64 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c2, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1)
             dynamic_shared_memory_size %bytes {
    %t = gpu.thread_id x
    %block = gpu.block_id y
    %threads = gpu.block_dim x
    %blocks = gpu.grid_dim y
    %lane = gpu.lane_id
    %subgroup = gpu.subgroup_id : index
    %lanes = gpu.subgroup_size : index
    %subgroups = gpu.num_subgroups : index
    %i = arith.index_cast %t : index to i32
    %byte = arith.trunci %i : i32 to i8
    %x = arith.sitofp %i : i32 to f64
    %h = arith.sitofp %i : i32 to f16

    %shared = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    memref.store %byte, %shared[%t] : memref<?xi8, #gpu.address_space<workgroup>>
    gpu.barrier
    %second = memref.load %shared[%c2] : memref<?xi8, #gpu.address_space<workgroup>>
    %most = scf.for %round = %c0 to %blocks step %c1 iter_args(%last = %byte) -> i8 {
      %all = gpu.all_reduce %last {
      ^bb0(%a: i8, %b: i8):
        %larger = arith.maxsi %a, %b : i8
        gpu.yield %larger : i8
      } : (i8) -> i8
      scf.yield %all : i8
    }
    %sum = gpu.subgroup_reduce add %x : (f64) -> f64

    %k3 = arith.constant 3 : i32
    %k32 = arith.constant 32 : i32
    %three = vector.from_elements %h, %h, %h : vector<3xf16>
    %swapped, %isSwapped = gpu.shuffle xor %three, %k3, %k32 : vector<3xf16>
    %rotated, %isRotated = gpu.rotate %x, 3, 8 : f64
    %beyond, %isInside = gpu.rotate %byte, 1, 4 : i8
    %third = gpu.subgroup_broadcast %t, specific_lane %k3 : index
    %odd = arith.trunci %i : i32 to i1
    %firstLate = scf.if %odd -> i32 {
      scf.yield %i : i32
    } else {
      %late = arith.cmpi ugt, %lane, %c2 : index
      %found = scf.if %late -> i32 {
        %first = gpu.subgroup_broadcast %i, first_active_lane : i32
        scf.yield %first : i32
      } else {
        scf.yield %i : i32
      }
      scf.yield %found : i32
    }

    %isChosen = func.call @is_thread(%c38) : (index) -> i1
    %row = gpu.global_id y
    %isLast = arith.cmpi eq, %block, %row : index
    %isSecond = arith.cmpi eq, %row, %c1 : index
    %isWanted = arith.andi %isLast, %isSecond : i1
    %prints = arith.andi %isChosen, %isWanted : i1
    scf.if %prints {
      // CHECK: 2 of 64; lane 6 of 32 in 1 of 2
      gpu.printf "%d of %d; lane %d of %d in %d of %d\n", %blocks, %threads, %lane, %lanes, %subgroup, %subgroups
        : index, index, index, index, index, index
      // CHECK-NEXT: 2 63 1520
      gpu.printf "%d %d %g\n", %second, %most, %sum : i8, i8, f64
      // CHECK-NEXT: ( 37, 37, 37 )
      vector.print %swapped : vector<3xf16>
      // CHECK-NEXT: 33 1 0 35 36
      gpu.printf "%g %d %d %d %d\n", %rotated, %isRotated, %isInside, %third, %firstLate : f64, i1, i1, index, i32

      %minus = arith.subi %second, %byte : i8
      %short = arith.extsi %minus : i8 to i16
      %int = arith.extsi %minus : i8 to i32
      %large = arith.shli %t, %lanes : index
      // CHECK-NEXT: -36 220 dc ffdc -36 & [   -36] 163208757248 -36 38.0
      gpu.printf "%d %u %x %hx %hhd %c [%6i] %d %ld %.1f\n",
        %minus, %minus, %minus, %short, %minus, %byte, %short, %large, %int, %h
        : i8, i8, i8, i16, i8, i8, i16, index, i32, f16
    }
    gpu.terminator
  }
  return
}
