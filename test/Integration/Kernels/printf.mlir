// gpu.printf takes arguments of mixed sizes, and keeps each call's text whole.
// REQUIRES: kernels
// RUN: %lower %s | %run | FileCheck %s --strict-whitespace

func.func @main() {
  %c1 = arith.constant 1 : index
  %c50 = arith.constant 50 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %int = arith.constant -42 : i32
    %letter = arith.constant 65 : i32
    %long = arith.constant 12345678901234 : i64
    %single = arith.constant 2.5 : f32
    %double = arith.constant 1.0e-100 : f64
    // CHECK: 100% plain
    gpu.printf "100%% plain\n"
    // CHECK-NEXT: -42 12345678901234 A 2.500000 4294967254 1e-100
    gpu.printf "%d %lld %c %f %u %g\n", %int, %long, %letter, %single, %int, %double
      : i32, i64, i32, f32, i32, f64
    // CHECK-NEXT: [  -42] [65   ] [0x0041] [+2.50e+00]
    gpu.printf "[%5d] [%-5d] [%#06x] [%+.2e]\n", %int, %letter, %letter, %single : i32, i32, i32, f32
    gpu.terminator
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c50, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c50, %sy = %c1, %sz = %c1) {
    // CHECK-COUNT-2500: {{^block [0-9]+ thread [0-9]+$}}
    // CHECK-NOT: block
    gpu.printf "block %ld thread %ld\n", %bx, %tx : index, index
    gpu.terminator
  }
  return
}
