// A result that views a memref is copied before that is freed. torch-mlir's scans end like this.
// REQUIRES: kernels
// RUN: env MALLOC_PERTURB_=77 mgpu-run %s --entry scan --input 3 | FileCheck %s
// CHECK: 3, 3, 3, 3

func.func @scan(%value: i32) -> tensor<4xi32> {
  %memory = memref.alloc() : memref<4xi32>
  linalg.fill ins(%value : i32) outs(%memory : memref<4xi32>)
  %view = bufferization.to_tensor %memory : memref<4xi32> to tensor<4xi32>
  memref.dealloc %memory : memref<4xi32>
  return %view : tensor<4xi32>
}
