// A synchronous launch on registered host memory, from each kind of image.
// REQUIRES: kernels
// RUN: %lower %s | %run | FileCheck %s
// DEFINE: %{as} = mlir-opt %s --gpu-lower-to-nvvm-pipeline
// RUN: %if cuda && ptxas %{ %{as}='cubin-chip=sm_90 cubin-features=+ptx83 cubin-format=bin' | %run | FileCheck %s %}
// RUN: %if cuda && ptxas %{ %{as}='cubin-chip=sm_90 cubin-features=+ptx83 cubin-format=fatbin' | %run | FileCheck %s %}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %data = memref.alloc() : memref<2x3xi32>
  %any = memref.cast %data : memref<2x3xi32> to memref<*xi32>
  gpu.host_register %any : memref<*xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %i = affine.apply affine_map<(b, t) -> (b * 10 + t + 1)>(%bx, %tx)
    %value = arith.index_cast %i : index to i32
    memref.store %value, %data[%bx, %tx] : memref<2x3xi32>
    gpu.terminator
  }
  // CHECK: [1, 2, 3]
  // CHECK-NEXT: [11, 12, 13]
  call @printMemrefI32(%any) : (memref<*xi32>) -> ()
  gpu.host_unregister %any : memref<*xi32>
  return
}

func.func private @printMemrefI32(memref<*xi32>)
