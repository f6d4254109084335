// async.execute regions may hold loops, launches and synchronous copies.
// REQUIRES: kernels
// RUN: mgpu-run %s 2>&1 | FileCheck %s --match-full-lines --implicit-check-not={{.}}
// RUN: mgpu-run %s -o %t
// RUN: %t 2>&1 | FileCheck %s --match-full-lines --implicit-check-not={{.}}

!data = memref<4xi32>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i32
  %host = memref.alloc() : !data
  %device = gpu.alloc () : !data

  %cleared = async.execute {
    gpu.memset %device, %zero : !data, i32
    async.yield
  }
  %added = async.execute [%cleared] {
    scf.for %round = %c0 to %c4 step %c1 {
      gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                 threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
        %product = arith.muli %round, %tx : index
        %step = arith.index_cast %product : index to i32
        %old = memref.load %device[%tx] : !data
        %new = arith.addi %old, %step : i32
        memref.store %new, %device[%tx] : !data
        gpu.terminator
      }
    }
    async.yield
  }
  %summed, %future = async.execute [%added] -> !async.value<i32> {
    gpu.memcpy %host, %device : !data, !data
    %total = affine.for %i = 0 to 4 iter_args(%sum = %zero) -> i32 {
      %value = affine.load %host[%i] : !data
      %more = arith.addi %sum, %value : i32
      affine.yield %more : i32
    }
    async.yield %total : i32
  }

  // CHECK: 36
  %total = async.await %future : !async.value<i32>
  vector.print %total : i32

  // Tasks that a loop starts, gathered in a group.
  %group = async.create_group %c4 : !async.group
  scf.for %i = %c0 to %c4 step %c1 {
    %task = async.execute {
      gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                 threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
        %old = memref.load %device[%i] : !data
        %new = arith.addi %old, %total : i32
        memref.store %new, %device[%i] : !data
        gpu.terminator
      }
      async.yield
    }
    %rank = async.add_to_group %task, %group : !async.token
  }
  async.await_all %group

  // CHECK-NEXT: ( 36, 42, 48, 54 )
  gpu.memcpy %host, %device : !data, !data
  %values = vector.load %host[%c0] : !data, vector<4xi32>
  vector.print %values : vector<4xi32>
  return
}
