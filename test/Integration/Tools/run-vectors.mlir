// Vector transfers and bit counts, which MLIR's own pipeline leaves unlowered,
// in global and shared memory and on the host.
// REQUIRES: kernels
// RUN: mgpu-run %s 2>&1 | FileCheck %s --implicit-check-not=error

!shared = memref<4xi32, #gpu.address_space<workgroup>>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 255 : i32
  %numbers = arith.constant dense<[1, 3, 7]> : vector<3xi32>
  %data = gpu.alloc host_shared () : memref<3xi32>
  vector.transfer_write %numbers, %data[%c0] : vector<3xi32>, memref<3xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) workgroup(%tile : !shared) {
    %padded = vector.transfer_read %data[%c0], %pad : memref<3xi32>, vector<4xi32>
    %bits = math.ctpop %padded : vector<4xi32>
    vector.transfer_write %bits, %tile[%c0] : vector<4xi32>, !shared
    gpu.barrier
    %rest = vector.load %tile[%c1] : !shared, vector<3xi32>
    vector.store %rest, %data[%c0] : memref<3xi32>, vector<3xi32>
    gpu.terminator
  }
  %result = vector.transfer_read %data[%c0], %pad : memref<3xi32>, vector<3xi32>
  // CHECK: ( 2, 3, 8 )
  vector.print %result : vector<3xi32>
  return
}
