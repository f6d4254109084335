// MLIR's mapping leaves this loop on the host, for its assertion. Without that it is a kernel.
// REQUIRES: kernels
// RUN: mgpu-run %s | FileCheck %s
// RUN: not mgpu-run %s --pipeline='--convert-linalg-to-parallel-loops --gpu-map-parallel-loops \
// RUN:   --convert-parallel-loops-to-gpu' 2>&1 | FileCheck %s --check-prefix=LEFT

func.func @main() {
  %one = arith.constant 1.0 : f32
  %device = gpu.alloc() : memref<64xf32>
  gpu.memset %device, %one : memref<64xf32>, f32
  // LEFT: host-loop.mlir:[[@LINE+1]]:3: error: 'memref.load' op loops over device memory in host code
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%device : memref<64xf32>) {
  ^bb0(%x: f32):
    %isPositive = arith.cmpf oge, %x, %one : f32
    cf.assert %isPositive, "too small"
    %y = arith.addf %x, %one : f32
    linalg.yield %y : f32
  }
  %host = memref.alloca() : memref<64xf32>
  memref.copy %device, %host : memref<64xf32> to memref<64xf32>
  %last = affine.load %host[63] : memref<64xf32>
  // CHECK: {{^}}2{{$}}
  vector.print %last : f32
  gpu.dealloc %device : memref<64xf32>
  return
}
