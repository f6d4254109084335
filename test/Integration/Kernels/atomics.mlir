// 40 blocks of 50 threads update the same cells, first in shared memory and
// then in global memory.
// REQUIRES: kernels
// RUN: %lower %s | %run | FileCheck %s

!ints = memref<6xi32>
!floats = memref<2xf32>
!shared_int = memref<1xi32, #gpu.address_space<workgroup>>
!shared_double = memref<1xf64, #gpu.address_space<workgroup>>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c40 = arith.constant 40 : index
  %c50 = arith.constant 50 : index
  %ints = gpu.alloc host_shared () : !ints
  %floats = gpu.alloc host_shared () : !floats
  %intZeros = arith.constant dense<0> : vector<6xi32>
  %floatZeros = arith.constant dense<0.0> : vector<2xf32>
  vector.store %intZeros, %ints[%c0] : !ints, vector<6xi32>
  vector.store %floatZeros, %floats[%c0] : !floats, vector<2xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c40, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c50, %sy = %c1, %sz = %c1)
             workgroup(%count : !shared_int, %total : !shared_double) {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %nothing = arith.constant 0.0 : f64
    %half = arith.constant 0.5 : f64
    %isFirst = arith.cmpi eq, %tx, %c0 : index
    scf.if %isFirst {
      memref.store %zero, %count[%c0] : !shared_int
      memref.store %nothing, %total[%c0] : !shared_double
    }
    gpu.barrier
    %ticket = memref.atomic_rmw addi %one, %count[%c0] : (i32, !shared_int) -> i32
    %0 = memref.atomic_rmw addf %half, %total[%c0] : (f64, !shared_double) -> f64
    gpu.barrier
    %sum = memref.load %total[%c0] : !shared_double
    %single = arith.truncf %sum : f64 to f32
    %negative = arith.subi %zero, %ticket : i32
    %real = arith.sitofp %ticket : i32 to f32
    %1 = memref.atomic_rmw addi %ticket, %ints[%c0] : (i32, !ints) -> i32
    %2 = memref.atomic_rmw maxs %ticket, %ints[%c1] : (i32, !ints) -> i32
    %3 = memref.atomic_rmw mins %negative, %ints[%c2] : (i32, !ints) -> i32
    %4 = memref.atomic_rmw maxu %negative, %ints[%c3] : (i32, !ints) -> i32
    %5 = memref.atomic_rmw ori %ticket, %ints[%c4] : (i32, !ints) -> i32
    %6 = memref.atomic_rmw addf %single, %floats[%c0] : (f32, !floats) -> f32
    %7 = memref.atomic_rmw maximumf %real, %floats[%c1] : (f32, !floats) -> f32
    // A compare-and-swap loop, which counts modulo 1009.
    %8 = memref.generic_atomic_rmw %ints[%c5] : !ints {
    ^bb0(%old: i32):
      %modulus = arith.constant 1009 : i32
      %more = arith.addi %old, %one : i32
      %new = arith.remui %more, %modulus : i32
      memref.atomic_yield %new : i32
    }
    gpu.terminator
  }
  // CHECK: ( 49000, 49, -49, -1, 63, 991 )
  %intResults = vector.load %ints[%c0] : !ints, vector<6xi32>
  vector.print %intResults : vector<6xi32>
  // CHECK-NEXT: ( 50000, 49 )
  %floatResults = vector.load %floats[%c0] : !floats, vector<2xf32>
  vector.print %floatResults : vector<2xf32>
  return
}
