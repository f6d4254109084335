// Strided copies and launches in a loop work inside a coroutine.
// REQUIRES: kernels
// RUN: mgpu-run %s 2>&1 | FileCheck %s

!row = memref<3xi64, strided<[4], offset: ?>>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %grid = gpu.alloc host_shared () : memref<3x4xi64>
  %first = async.execute {
    async.yield
  }
  %outer = async.execute [%first] {
    scf.for %i = %c0 to %c4 step %c1 {
      %column = memref.subview %grid[0, %i] [3, 1] [1, 1] : memref<3x4xi64> to !row
      %value = arith.index_cast %i : index to i64
      gpu.memset %column, %value : !row, i64
      gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                 threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
        %old = memref.load %grid[%c1, %i] : memref<3x4xi64>
        %new = arith.muli %old, %old : i64
        memref.store %new, %grid[%c1, %i] : memref<3x4xi64>
        gpu.terminator
      }
    }
    async.yield
  }
  async.await %outer : !async.token
  // CHECK: ( 0, 1, 4, 9 )
  %middle = vector.load %grid[%c1, %c0] : memref<3x4xi64>, vector<4xi64>
  vector.print %middle : vector<4xi64>
  return
}
