// Subgroup operations that need mgpu-legalize, in a block of one and a half
// subgroups. The last thread of each half prints.
// REQUIRES: kernels
// RUN: mgpu-run %s | FileCheck %s

func.func @main() {
  %c1 = arith.constant 1 : index
  %c48 = arith.constant 48 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c48, %sy = %c1, %sz = %c1) {
    %i = arith.index_cast %tx : index to i32
    %byte = arith.index_cast %tx : index to i8
    %f = arith.sitofp %i : i32 to f64
    %h = arith.sitofp %i : i32 to f16
    %one = arith.constant 1 : i32
    %fifteen = arith.constant 15 : i32
    %width = arith.constant 32 : i32

    %whole = gpu.subgroup_reduce add %f uniform : (f64) -> f64
    %cluster = gpu.subgroup_reduce add %i cluster(size = 4, stride = 2) : (i32) -> i32
    %pair = vector.broadcast %h : f16 to vector<2xf16>
    %largest = gpu.subgroup_reduce maximumf %pair uniform : (vector<2xf16>) -> vector<2xf16>
    %top = vector.extract %largest[1] : f16 from vector<2xf16>
    %neighbour, %valid = gpu.shuffle xor %h, %one, %width : f16
    %half = gpu.all_reduce add %h uniform {} : (f16) -> f16
    %wrapped = gpu.all_reduce add %byte uniform {} : (i8) -> i8
    %total = arith.extsi %wrapped : i8 to i32

    // Odd and even threads reduce apart.
    %isOdd = arith.trunci %i : i32 to i1
    %apart = scf.if %isOdd -> i32 {
      %sum = gpu.subgroup_reduce add %i : (i32) -> i32
      scf.yield %sum : i32
    } else {
      %least = gpu.subgroup_reduce minsi %i : (i32) -> i32
      scf.yield %least : i32
    }

    %id = gpu.subgroup_id : index
    %count = gpu.num_subgroups : index
    %size = gpu.subgroup_size : index
    %low = arith.andi %i, %fifteen : i32
    %prints = arith.cmpi eq, %low, %fifteen : i32
    scf.if %prints {
      // CHECK-DAG: 15 in 0 of 2 x 32: 496 48 31 14 1128 104 256
      // CHECK-DAG: 31 in 0 of 2 x 32: 496 112 31 30 1128 104 256
      // CHECK-DAG: 47 in 1 of 2 x 32: 632 176 47 46 1128 104 320
      gpu.printf "%d in %lld of %lld x %lld: %.0f %d %.0f %.0f %.0f %d %d\n", %i, %id, %count, %size,
          %whole, %cluster, %top, %neighbour, %half, %total, %apart
          : i32, index, index, index, f64, i32, f16, f16, f16, i32, i32
    }
    gpu.terminator
  }
  return
}
