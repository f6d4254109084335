// What the CPU device cannot run is refused when that kernel is launched, so
// the module's other kernels still run.
// REQUIRES: cpu
// DEFINE: %{try} = %lower | not %run | FileCheck %s --check-prefix=CHECK --check-prefix
// RUN: sed 's/::@chosen/::@columns/' %s | %{try}=MAP
// RUN: sed 's/::@chosen/::@modifier/' %s | %{try}=MODIFIER
// RUN: sed 's/::@chosen/::@inline_ptx/' %s | %{try}=PTX

module attributes {gpu.container_module} {
gpu.module @kernels {
  // CHECK-DAG: the plain kernel ran
  gpu.func @plain() kernel {
    gpu.printf "the plain kernel ran\n"
    gpu.return
  }

  // MAP-DAG: 'columns'{{.*}} cannot run the instruction nvvm.cp.async.bulk.tensor.s2g.im2col.3d
  gpu.func @columns() kernel {
    %map = llvm.mlir.zero : !llvm.ptr
    %tile = llvm.mlir.zero : !llvm.ptr<3>
    %zero = arith.constant 0 : i32
    nvvm.cp.async.bulk.tensor.global.shared.cta %map, %tile, box[%zero, %zero, %zero]
      {mode = #nvvm.tma_store_mode<im2col>} : !llvm.ptr, !llvm.ptr<3>
    gpu.return
  }

  // MODIFIER-DAG: 'modifier'{{.*}} cannot run the inline PTX 'min.relu.s32 $0, $0, 2;'
  gpu.func @modifier() kernel {
    %0 = llvm.inline_asm has_side_effects "mov.s32 $0, 1; min.relu.s32 $0, $0, 2;", "=r" : () -> i32
    gpu.return
  }

  func.func @helper() {
    llvm.inline_asm has_side_effects "pmevent 1;", "" : () -> ()
    return
  }

  // PTX-DAG: 'inline_ptx'{{.*}} cannot run the inline PTX 'pmevent 1;'
  gpu.func @inline_ptx() kernel {
    func.call @helper() : () -> ()
    gpu.return
  }
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch_func @kernels::@plain blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
  gpu.launch_func @kernels::@chosen blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)
  return
}
}
