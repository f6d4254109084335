// A gpu.wait with no token waits for all of the device's work.
// REQUIRES: kernels
// RUN: mgpu-run %s 2>&1 | FileCheck %s
// RUN: mgpu-run %s --pipeline=--canonicalize 2>&1 | FileCheck %s
// RUN: %legalize %s | %lower | %run | FileCheck %s
// RUN: sed 's|^ *// DENSE:||' %s | mgpu-run 2>&1 | FileCheck %s
// RUN: sed -E 's,^ *// (DENSE|SPARSE):,,' %s | mgpu-run 2>&1 | FileCheck %s

func.func @main() {
  // DENSE: %dense = arith.constant dense<[0.0, 2.0]> : tensor<2xf32>
  // SPARSE: %sparse = sparse_tensor.convert %dense : tensor<2xf32> to tensor<2xf32, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %trips = arith.constant 20000000 : index
  %zero = arith.constant 0 : i64
  %result = gpu.alloc host_shared () : memref<i64>
  memref.store %zero, %result[] : memref<i64>
  %start = gpu.wait async
  %unused = gpu.launch async [%start]
      blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    // Slow, and with no closed form for a compiler to find.
    %factor = arith.constant 6364136223846793005 : i64
    %shift = arith.constant 29 : i64
    %mixed = scf.for %i = %c0 to %trips step %c1 iter_args(%x = %factor) -> i64 {
      %high = arith.shrui %x, %shift : i64
      %both = arith.xori %x, %high : i64
      %next = arith.muli %both, %factor : i64
      scf.yield %next : i64
    }
    memref.store %mixed, %result[] : memref<i64>
    gpu.terminator
  }
  gpu.wait
  %value = memref.load %result[] : memref<i64>
  %written = arith.cmpi ne, %value, %zero : i64
  // CHECK: {{^}}1
  vector.print %written : i1
  return
}
