// A failed assertion names its message, block and thread, and ends the program,
// although the block's other threads wait at a barrier.
// REQUIRES: kernels && !compute-sanitizer
// RUN: %lower %s | not %run | FileCheck %s --implicit-check-not=survived

// CHECK-DAG: this thread is unlucky
// CHECK-DAG: block{{[^0-9]+}}2,{{ ?}}0,{{ ?}}0{{.}}, thread{{[^0-9]+}}13,{{ ?}}0,{{ ?}}0
// CHECK-DAG: mgpu: error in
func.func @main() {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c4, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %i = affine.apply affine_map<(b, t) -> (b * 100 + t)>(%bx, %tx)
    %unlucky = arith.constant 213 : index
    %fine = arith.cmpi ne, %i, %unlucky : index
    cf.assert %fine, "this thread is unlucky"
    gpu.barrier
    gpu.terminator
  }
  vector.print str "survived\n"
  return
}
