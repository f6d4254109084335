// What the CPU device cannot run is refused when that kernel is launched, so
// the module's other kernels still run.
// REQUIRES: cpu
// DEFINE: %{try} = %lower | not %run | FileCheck %s --check-prefix=CHECK --check-prefix
// RUN: sed 's/::@chosen/::@tensor_core/' %s | %{try}=CORE
// RUN: sed 's/::@chosen/::@tensor_map/' %s | %{try}=MAP
// RUN: sed 's/::@chosen/::@cluster/' %s | %{try}=CLUSTER
// RUN: sed 's/::@chosen/::@inline_ptx/' %s | %{try}=PTX

module attributes {gpu.container_module} {
gpu.module @kernels {
  // CHECK-DAG: the plain kernel ran
  gpu.func @plain() kernel {
    gpu.printf "the plain kernel ran\n"
    gpu.return
  }

  // CORE-DAG: 'tensor_core'{{.*}} cannot run the instruction nvvm.wmma.{{.*}} (tensor cores)
  gpu.func @tensor_core() workgroup(%tile : memref<16x16xf16, 3>) kernel {
    %c0 = arith.constant 0 : index
    %one = arith.constant 1.0 : f16
    %ones = gpu.subgroup_mma_constant_matrix %one : !gpu.mma_matrix<16x16xf16, "COp">
    gpu.subgroup_mma_store_matrix %ones, %tile[%c0, %c0] {leadDimension = 16 : index}
      : !gpu.mma_matrix<16x16xf16, "COp">, memref<16x16xf16, 3>
    gpu.return
  }

  // MAP-DAG: 'tensor_map'{{.*}} cannot run the instruction nvvm.cp.async.bulk.tensor.{{.*}} (tensor maps)
  gpu.func @tensor_map() kernel {
    %map = llvm.mlir.zero : !llvm.ptr
    %zero = arith.constant 0 : i32
    nvvm.cp.async.bulk.tensor.prefetch %map, box[%zero] : !llvm.ptr
    gpu.return
  }

  // CLUSTER-DAG: 'cluster'{{.*}} cannot run the instruction nvvm.barrier.cluster.{{.*}} (clusters)
  gpu.func @cluster() kernel {
    nvvm.cluster.arrive
    nvvm.cluster.wait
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
