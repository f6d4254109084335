// Sums a million numbers in three steps: in each thread, in each block, and
// over the grid.
//
//   mgpu-run examples/reduction.mlir

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 1000000 : index
  %blocks = arith.constant 64 : index
  %threads = arith.constant 256 : index
  %zero = arith.constant 0 : i64

  // Both the host and the device can reach host_shared memory: no copies.
  %numbers = gpu.alloc host_shared (%n) : memref<?xi64>
  %total = gpu.alloc host_shared () : memref<i64>
  scf.for %i = %c0 to %n step %c1 {
    %next = arith.addi %i, %c1 : index
    %number = arith.index_cast %next : index to i64
    memref.store %number, %numbers[%i] : memref<?xi64>
  }
  memref.store %zero, %total[] : memref<i64>

  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    // 1. Each thread strides by the size of the grid, so that neighbouring
    //    threads read neighbouring elements.
    %start = gpu.global_id x
    %stride = arith.muli %gx, %sx : index
    %of_thread = scf.for %i = %start to %n step %stride
        iter_args(%sum = %zero) -> i64 {
      %number = memref.load %numbers[%i] : memref<?xi64>
      %more = arith.addi %sum, %number : i64
      scf.yield %more : i64
    }

    // 2. `uniform` promises that all of the block's threads get here.
    %of_block = gpu.all_reduce add %of_thread uniform {} : (i64) -> i64

    // 3. Blocks run in any order, so one thread of each adds atomically.
    %is_first = arith.cmpi eq, %tx, %c0 : index
    scf.if %is_first {
      %old = memref.atomic_rmw addi %of_block, %total[] : (i64, memref<i64>) -> i64
    }
    gpu.terminator
  }

  // A launch without `async` has finished by now.
  %result = memref.load %total[] : memref<i64>
  vector.print str "1 + 2 + ... + 1000000 = "
  vector.print %result : i64

  gpu.dealloc %numbers : memref<?xi64>
  gpu.dealloc %total : memref<i64>
  return
}
