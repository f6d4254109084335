// Reductions of the thread's index. All the sums are exact, in any order.
// MLIR's own pipeline lowers few kinds of gpu.subgroup_reduce.
// REQUIRES: kernels
// RUN: mgpu-run %s 2>&1 | FileCheck %s

module attributes {gpu.container_module} {
gpu.module @kernels {
  // Three warps and part of a fourth.
  gpu.func @block() kernel {
    %t = nvvm.read.ptx.sreg.tid.x : i32
    %single = arith.sitofp %t : i32 to f32
    %sum = gpu.all_reduce add %t uniform {} : (i32) -> i32
    %singleSum = gpu.all_reduce add %single uniform {} : (f32) -> f32
    %double = arith.sitofp %t : i32 to f64
    %doubleSum = gpu.all_reduce add %double uniform {} : (f64) -> f64
    %largest = gpu.all_reduce maxnumf %single uniform {} : (f32) -> f32
    %bits = gpu.all_reduce %t uniform {
    ^bb(%a: i32, %b: i32):
      %both = arith.ori %a, %b : i32
      gpu.yield %both : i32
    } : (i32) -> i32
    %last = arith.constant 99 : i32
    %reports = arith.cmpi eq, %t, %last : i32
    scf.if %reports {
      // CHECK: block 4950 4950 4950 99 127
      gpu.printf "block %d %g %g %g %d\n", %sum, %singleSum, %doubleSum, %largest, %bits
        : i32, f32, f64, f32, i32
    }
    gpu.return
  }

  gpu.func @warps() kernel {
    %t = nvvm.read.ptx.sreg.tid.x : i32
    %half = arith.sitofp %t : i32 to f16
    %single = arith.sitofp %t : i32 to f32
    %double = arith.sitofp %t : i32 to f64
    %sum = gpu.subgroup_reduce add %t uniform : (i32) -> i32
    %least = gpu.subgroup_reduce minui %t uniform : (i32) -> i32
    %halfSum = gpu.subgroup_reduce add %half uniform : (f16) -> f16
    %singleSum = gpu.subgroup_reduce add %single uniform : (f32) -> f32
    %doubleSum = gpu.subgroup_reduce add %double uniform : (f64) -> f64
    %four = gpu.subgroup_reduce add %t cluster(size = 4) : (i32) -> i32
    %strided = gpu.subgroup_reduce add %single cluster(size = 4, stride = 8) : (f32) -> f32
    %chosen = arith.constant 41 : i32
    %reports = arith.cmpi eq, %t, %chosen : i32
    scf.if %reports {
      // CHECK-NEXT: warp 1520 32 1520 1520 1520
      gpu.printf "warp %d %d %g %g %g\n", %sum, %least, %halfSum, %singleSum, %doubleSum
        : i32, i32, f16, f32, f64
      // 40 + 41 + 42 + 43, and 33 + 41 + 49 + 57.
      // CHECK-NEXT: clusters 166 180
      gpu.printf "clusters %d %g\n", %four, %strided : i32, f32
    }
    gpu.return
  }
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %c100 = arith.constant 100 : index
  gpu.launch_func @kernels::@block blocks in (%c1, %c1, %c1) threads in (%c100, %c1, %c1)
  gpu.launch_func @kernels::@warps blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1)
  return
}
}
