// A launch in clusters, which prints from the device.
// REQUIRES: kernels
// RUN: %lower %s | %run | FileCheck %s

// CHECK: block 3 is in cluster 1
func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  gpu.launch clusters(%cx, %cy, %cz) in (%kx = %c2, %ky = %c1, %kz = %c1)
             blocks(%bx, %by, %bz) in (%gx = %c4, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %c3 = arith.constant 3 : index
    %isLast = arith.cmpi eq, %bx, %c3 : index
    scf.if %isLast {
      %cluster = gpu.cluster_id x
      gpu.printf "block %lld is in cluster %lld\n", %bx, %cluster : index, index
    }
    gpu.terminator
  }
  return
}
