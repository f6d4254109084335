// What MLIR 19 compiles links against mgpu and runs. It loads the module anew
// for each launch.
// REQUIRES: mlir-19 && kernels
// RUN: mlir-opt-19 %s --gpu-lower-to-nvvm-pipeline='cubin-chip=sm_90 \
// RUN:     cubin-features=+ptx80 cubin-format=%gpu_compilation_format' \
// RUN:   | mlir-translate-19 --mlir-to-llvmir | %compile -o %t.o
// RUN: cc %t.o %link_mgpu -o %t
// RUN: %t 2>&1 | FileCheck %s --match-full-lines --implicit-check-not={{.}}

!staged = memref<64xf32, #gpu.address_space<workgroup>>

// In round r, thread t has the square root of (r t)^2. Thread 0 reads thread 63's
// through shared memory, and thread 1's by a shuffle.
// CHECK: round 1: last 63.0, next 1.0, sum 2016
// CHECK-NEXT: round 2: last 126.0, next 2.0, sum 4032
// CHECK-NEXT: round 3: last 189.0, next 3.0, sum 6048
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c63 = arith.constant 63 : index
  %c64 = arith.constant 64 : index
  scf.for %round = %c1 to %c4 step %c1 {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1)
               workgroup(%staged : !staged) {
      %product = arith.muli %round, %tx : index
      %integer = arith.index_cast %product : index to i32
      %float = arith.sitofp %integer : i32 to f32
      %square = arith.mulf %float, %float : f32
      %root = math.sqrt %square : f32

      memref.store %root, %staged[%tx] : !staged
      gpu.barrier
      %last = memref.load %staged[%c63] : !staged
      %one = arith.constant 1 : i32
      %width = arith.constant 32 : i32
      %next, %valid = gpu.shuffle xor %root, %one, %width : f32
      %sum = gpu.all_reduce add %integer uniform {} : (i32) -> i32

      %is_first = arith.cmpi eq, %tx, %c0 : index
      scf.if %is_first {
        gpu.printf "round %ld: last %.1f, next %.1f, sum %d\n"
            %round, %last, %next, %sum : index, f32, f32, i32
      }
      gpu.terminator
    }
  }
  %success = arith.constant 0 : i32
  return %success : i32
}
