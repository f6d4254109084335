// Arithmetic in f16 and bf16 rounds to that type after each operation.
// REQUIRES: kernels
// RUN: %lower %s | %run | FileCheck %s --check-prefix=F16
// RUN: sed 's/^!half = f16/!half = bf16/' %s | %lower | %run | FileCheck %s --check-prefix=BF16

!half = f16

module attributes {gpu.container_module} {
gpu.module @kernels {
  // The inputs are arguments, so that the compiler cannot do the work.
  gpu.func @compute(%tenth: f32, %third: f64, %odd: i32, %cell: memref<!half>) kernel {
    %a = arith.truncf %tenth : f32 to !half
    %b = arith.truncf %third : f64 to !half
    %c = arith.sitofp %odd : i32 to !half
    %whole = arith.fptosi %c : !half to i32
    // F16: converted 0.0999756 0.333252 2052
    // BF16: converted 0.100098 0.333984 2048
    gpu.printf "converted %g %g %d\n", %a, %b, %whole : !half, !half, i32

    %sum = arith.addf %c, %b : !half
    %lost = arith.subf %sum, %c : !half
    %square = arith.mulf %c, %c : !half
    %quotient = arith.divf %b, %a : !half
    %larger = arith.maximumf %a, %b : !half
    // F16-NEXT: computed 0 inf 3.33398 0.333252
    // BF16-NEXT: computed 0 4.1943e+06 3.34375 0.333984
    gpu.printf "computed %g %g %g %g\n", %lost, %square, %quotient, %larger
      : !half, !half, !half, !half

    %pair = vector.from_elements %a, %b : vector<2x!half>
    %twice = arith.addf %pair, %pair : vector<2x!half>
    %second = vector.extract %twice[1] : !half from vector<2x!half>
    memref.store %b, %cell[] : memref<!half>
    %old = memref.atomic_rmw addf %b, %cell[] : (!half, memref<!half>) -> !half
    %new = memref.load %cell[] : memref<!half>
    // F16-NEXT: doubled 0.666504 0.666504
    // BF16-NEXT: doubled 0.667969 0.667969
    gpu.printf "doubled %g %g\n", %second, %new : !half, !half
    gpu.return
  }
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %tenth = arith.constant 0.1 : f32
  %third = arith.constant 0.3333333333333333 : f64
  %odd = arith.constant 2051 : i32
  %cell = gpu.alloc host_shared () : memref<!half>
  gpu.launch_func @kernels::@compute blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
    args(%tenth : f32, %third : f64, %odd : i32, %cell : memref<!half>)
  return
}
}
