// A loop may carry a token, and an async.func may hold a fill of a view.
// REQUIRES: kernels
// RUN: mgpu-run %s 2>&1 | FileCheck %s

!cell = memref<i64, strided<[], offset: ?>>

async.func @number(%data: memref<4xi64>) -> !async.token {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %first = gpu.wait async
  %last = scf.for %i = %c0 to %c4 step %c1 iter_args(%before = %first) -> !gpu.async.token {
    %cell = memref.subview %data[%i] [1] [1] : memref<4xi64> to !cell
    %value = arith.index_cast %i : index to i64
    %after = gpu.memset async [%before] %cell, %value : !cell, i64
    scf.yield %after : !gpu.async.token
  }
  gpu.wait [%last]
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %data = gpu.alloc host_shared () : memref<4xi64>
  %done = async.call @number(%data) : (memref<4xi64>) -> !async.token
  async.await %done : !async.token
  // CHECK: ( 0, 1, 2, 3 )
  %all = vector.load %data[%c0] : memref<4xi64>, vector<4xi64>
  vector.print %all : vector<4xi64>
  return
}
