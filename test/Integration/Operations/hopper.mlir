// Clusters, mbarriers, tensor maps and warpgroup products.
// REQUIRES: kernels
// RUN: mgpu-run %s | FileCheck %s --match-full-lines

!Barriers = !nvgpu.mbarrier.group<memorySpace = #gpu.address_space<workgroup>>
!Tile = memref<64x64xf16, 3>
!Map = !nvgpu.tensormap.descriptor<tensor = !Tile, swizzle = swizzle_128b, l2promo = none, oob = zero, interleave = none>
!Operand = !nvgpu.warpgroup.descriptor<tensor = !Tile>
!Sum = !nvgpu.warpgroup.accumulator<fragmented = vector<64x64xf32>>

func.func @clusters() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %c6 = arith.constant 6 : index
  gpu.launch clusters(%cx, %cy, %cz) in (%nx = %c2, %ny = %c1, %nz = %c1)
             blocks(%bx, %by, %bz) in (%gx = %c6, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %cluster = gpu.cluster_id x
    %clusters = gpu.cluster_dim x
    %block = gpu.cluster_block_id x
    %blocks = gpu.cluster_dim_blocks x
    %isLast = arith.cmpi eq, %bx, %c5 : index
    scf.if %isLast {
      // CHECK: block 1 of 2 in cluster 2 of 3
      gpu.printf "block %d of %d in cluster %d of %d\n", %block, %blocks, %cluster, %clusters
        : index, index, index, index
    }
    gpu.terminator
  }
  return
}

func.func @phases() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %barrier = nvgpu.mbarrier.create -> !Barriers
    nvgpu.mbarrier.init %barrier[%c0], %c3 : !Barriers
    %address = nvgpu.mbarrier.get %barrier[%c0] : !Barriers -> i32
    %low = arith.trunci %address : i32 to i3
    %first = nvgpu.mbarrier.arrive.nocomplete %barrier[%c0], %c1 : !Barriers -> !nvgpu.mbarrier.token
    %second = nvgpu.mbarrier.arrive %barrier[%c0] : !Barriers -> !nvgpu.mbarrier.token
    %early = nvgpu.mbarrier.test.wait %barrier[%c0], %second : !Barriers, !nvgpu.mbarrier.token
    %third = nvgpu.mbarrier.arrive %barrier[%c0] : !Barriers -> !nvgpu.mbarrier.token
    %late = nvgpu.mbarrier.test.wait %barrier[%c0], %third : !Barriers, !nvgpu.mbarrier.token
    // CHECK-NEXT: at 0: 0, then 1
    gpu.printf "at %u: %d, then %d\n", %low, %early, %late : i3, i1, i1
    gpu.terminator
  }
  return
}

func.func @product() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c63 = arith.constant 63 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %two = arith.constant 2.0 : f16
  %zero = arith.constant 0.0 : f16
  %twos = gpu.alloc () : memref<64x64xf16>
  gpu.memset %twos, %two : memref<64x64xf16>, f16
  %copy = gpu.alloc () : memref<64x64xf16>
  gpu.memset %copy, %zero : memref<64x64xf16>, f16
  %anyTwos = memref.cast %twos : memref<64x64xf16> to memref<*xf16>
  %anyCopy = memref.cast %copy : memref<64x64xf16> to memref<*xf16>
  %from = nvgpu.tma.create.descriptor %anyTwos box[%c64, %c64] : memref<*xf16> -> !Map
  %to = nvgpu.tma.create.descriptor %anyCopy box[%c64, %c64] : memref<*xf16> -> !Map
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c128, %sy = %c1, %sz = %c1) {
    %bytes = arith.constant 8192 : index
    %ticks = arith.constant 10000000 : index
    %even = arith.constant false
    %tile = memref.alloc() {alignment = 1024} : !Tile
    %sums = memref.alloc() : memref<64x64xf32, 3>
    %barrier = nvgpu.mbarrier.create -> !Barriers
    %isFirst = arith.cmpi eq, %tx, %c0 : index
    scf.if %isFirst {
      nvgpu.mbarrier.init %barrier[%c0], %c1 : !Barriers
      nvgpu.tma.fence.descriptor %from : !Map
      nvgpu.tma.prefetch.descriptor %from : !Map
    }
    gpu.barrier
    scf.if %isFirst {
      nvgpu.mbarrier.arrive.expect_tx %barrier[%c0], %bytes : !Barriers
      nvgpu.tma.async.load %from[%c0, %c0], %barrier[%c0] to %tile : !Map, !Barriers -> !Tile
    }
    nvgpu.mbarrier.try_wait.parity %barrier[%c0], %even, %ticks : !Barriers
    %operand = nvgpu.warpgroup.generate.descriptor %tile, %from : !Tile, !Map -> !Operand
    %start = nvgpu.warpgroup.mma.init.accumulator -> !Sum
    %sum = nvgpu.warpgroup.mma %operand, %operand, %start {transposeB, waitGroup = 0 : i64}
      : !Operand, !Operand, !Sum -> !Sum
    nvgpu.warpgroup.mma.store %sum, %sums : !Sum to memref<64x64xf32, 3>
    gpu.barrier
    scf.if %isFirst {
      // CHECK-NEXT: 256
      %last = memref.load %sums[%c63, %c63] : memref<64x64xf32, 3>
      vector.print %last : f32
      nvgpu.tma.async.store %tile to %to[%c0, %c0] : !Tile -> !Map
      nvvm.cp.async.bulk.commit.group
      nvvm.cp.async.bulk.wait_group 0
    }
    gpu.terminator
  }
  // CHECK-NEXT: 2
  %host = memref.alloca() : memref<64x64xf16>
  gpu.memcpy %host, %copy : memref<64x64xf16>, memref<64x64xf16>
  %stored = memref.load %host[%c63, %c63] : memref<64x64xf16>
  vector.print %stored : f16
  return
}

func.func @main() {
  call @clusters() : () -> ()
  call @phases() : () -> ()
  call @product() : () -> ()
  return
}
