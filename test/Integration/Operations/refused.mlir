// What no kernel can run is refused with its name, its line and the reason, all at once.
// RUN: not mgpu-run %s --chip cpu -c -o %t 2>&1 | FileCheck %s --implicit-check-not=error:

func.func @main(%m: memref<8xf32>, %tag: memref<1xi32>, %small: memref<f8E5M2>, %n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    // CHECK: refused.mlir:[[#@LINE+1]]:5: error: 'memref.dma_start' op needs a DMA engine
    memref.dma_start %m[%n], %m[%tx], %n, %tag[%n] : memref<8xf32>, memref<8xf32>, memref<1xi32>
    // CHECK: refused.mlir:[[#@LINE+1]]:5: error: 'memref.dma_wait' op needs a DMA engine
    memref.dma_wait %tag[%n], %n : memref<1xi32>
    // CHECK: refused.mlir:[[#@LINE+1]]:5: error: 'gpu.warp_execute_on_lane_0' op is only a step in vector distribution
    gpu.warp_execute_on_lane_0(%tx)[32] {
      gpu.printf "once\n"
    }
    // CHECK: refused.mlir:[[#@LINE+1]]:14: error: 'vector.vscale' op needs scalable vectors
    %scale = vector.vscale
    // CHECK: refused.mlir:[[#@LINE+1]]:12: error: 'vector.load' op needs scalable vectors
    %any = vector.load %m[%scale] : memref<8xf32>, vector<[4]xf32>
    // CHECK: refused.mlir:[[#@LINE+1]]:13: error: 'vector.scalable.extract' op needs scalable vectors
    %part = vector.scalable.extract %any[0] : vector<4xf32> from vector<[4]xf32>
    // CHECK: refused.mlir:[[#@LINE+1]]:14: error: 'vector.scalable.insert' op needs scalable vectors
    %again = vector.scalable.insert %part, %any[0] : vector<4xf32> into vector<[4]xf32>
    // CHECK: refused.mlir:[[#@LINE+1]]:5: error: 'vector.print' op needs scalable vectors
    vector.print %again : vector<[4]xf32>
    %byte = memref.load %small[] : memref<f8E5M2>
    // CHECK: refused.mlir:[[#@LINE+1]]:10: error: 'arith.extf' op computes with f8E5M2, but a kernel has arithmetic only for
    %x = arith.extf %byte : f8E5M2 to f32
    // CHECK: refused.mlir:[[#@LINE+1]]:18: error: 'gpu.rotate' op is wider than a subgroup, which has 32 lanes
    %y, %valid = gpu.rotate %x, 1, 64 : f32
    memref.store %y, %m[%tx] : memref<8xf32>
    gpu.terminator
  }
  return
}
