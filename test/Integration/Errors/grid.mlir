// A grid that does not fit 32 bits stops the program, after its earlier output.
// RUN: %lower %s -o %t
// RUN: not %run %t | FileCheck %s
// RUN: env MGPU_ON_ERROR=continue %run %t | FileCheck %s --check-prefixes=CHECK,CONTINUE

func.func @main() {
  %c1 = arith.constant 1 : index
  %huge = arith.constant 4294967297 : index
  // CHECK: before
  vector.print str "before\n"
  // CHECK-NEXT: mgpu: error in mgpuLaunchKernel: cannot launch kernel 'main_kernel'
  // CHECK-SAME: grid size x is 4294967297, but must be from 0 to the limit of 2147483647
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %huge, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    gpu.terminator
  }
  // CONTINUE-NEXT: after
  // CHECK-NOT: {{.}}
  vector.print str "after\n"
  return
}
