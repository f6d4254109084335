// MLIR's default format is a fatbin, whose PTX is compressed. Waits are deferred with it too,
// so the program carries on past its fault.
// REQUIRES: gpu && ptxas && !compute-sanitizer
// RUN: mlir-opt %s --gpu-lower-to-nvvm-pipeline='cubin-chip=sm_90 cubin-features=+ptx83' > %t
// RUN: not env MGPU_SYNC=deferred %run < %t | FileCheck %s
// CHECK: carried on
// CHECK: error in exit: a kernel faulted

func.func @store(%to: !llvm.ptr) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %one = arith.constant 1 : i32
    llvm.store %one, %to : i32, !llvm.ptr
    gpu.terminator
  }
  return
}

func.func @main() {
  %null = llvm.mlir.zero : !llvm.ptr
  call @store(%null) : (!llvm.ptr) -> ()
  vector.print str "carried on\n"
  return
}
