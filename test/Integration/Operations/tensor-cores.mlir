// Matrix products of a warp, through the gpu and nvgpu dialects.
// REQUIRES: kernels
// RUN: mgpu-run %s | FileCheck %s --match-full-lines

!A = !gpu.mma_matrix<16x16xf16, "AOp">
!B = !gpu.mma_matrix<16x16xf16, "BOp">
!C = !gpu.mma_matrix<16x16xf32, "COp">
!Tile = memref<16x16xf16, #gpu.address_space<workgroup>>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  %two = arith.constant 2.0 : f16
  %twos = gpu.alloc host_shared () : memref<16x16xf16>
  linalg.fill ins(%two : f16) outs(%twos : memref<16x16xf16>)
  %product = gpu.alloc host_shared () : memref<16x16xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %one = arith.constant 1.0 : f32
    %a = gpu.subgroup_mma_load_matrix %twos[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xf16> -> !A
    %b = gpu.subgroup_mma_load_matrix %twos[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xf16> -> !B
    %c = gpu.subgroup_mma_constant_matrix %one : !C
    %d = gpu.subgroup_mma_compute %a, %b, %c : !A, !B -> !C
    %doubled = gpu.subgroup_mma_elementwise addf %d, %d : (!C, !C) -> !C
    %own = gpu.subgroup_mma_extract_thread_local %doubled[%c0] : !C -> f32
    %same = gpu.subgroup_mma_insert_thread_local %own, %doubled[%c1] : f32, !C -> !C
    gpu.subgroup_mma_store_matrix %same, %product[%c0, %c0] {leadDimension = 16 : index} : !C, memref<16x16xf32>
    gpu.terminator
  }
  // CHECK: 130
  %corner = memref.load %product[%c1, %c1] : memref<16x16xf32>
  vector.print %corner : f32

  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %tile = memref.alloc() : !Tile
    %row = arith.remui %tx, %c16 : index
    %column = affine.apply affine_map<(t) -> (t floordiv 16 * 8)>(%tx)
    %copy = nvgpu.device_async_copy %twos[%row, %column], %tile[%row, %column], 8 : memref<16x16xf16> to !Tile
    %group = nvgpu.device_async_create_group %copy
    nvgpu.device_async_wait %group
    gpu.barrier
    %a = nvgpu.ldmatrix %tile[%row, %column] {transpose = false, numTiles = 4 : i32} : !Tile -> vector<4x2xf16>
    %b = nvgpu.ldmatrix %tile[%row, %c0] {transpose = true, numTiles = 2 : i32} : !Tile -> vector<2x2xf16>
    %zero = arith.constant dense<0.0> : vector<2x2xf16>
    %dense = nvgpu.mma.sync(%a, %b, %zero) {mmaShape = [16, 8, 16]}
      : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf16>) -> vector<2x2xf16>
    // The first two of each four are present.
    %pattern = arith.constant dense<0x4444> : vector<2xi16>
    %sparse = nvgpu.mma.sp.sync(%b, %b, %zero) metadata(%pattern) {mmaShape = [16, 8, 16]}
      : (vector<2x2xf16>, vector<2x2xf16>, vector<2x2xf16>) -> vector<2x2xf16>
    %wide = arith.extf %sparse : vector<2x2xf16> to vector<2x2xf32>
    %inverse = nvgpu.rcp %wide {rounding = approx, ftz} : vector<2x2xf32>
    %isFirst = arith.cmpi eq, %tx, %c0 : index
    scf.if %isFirst {
      // CHECK-NEXT: ( ( 64, 64 ), ( 64, 64 ) )
      vector.print %dense : vector<2x2xf16>
      // CHECK-NEXT: ( ( 0.03125, 0.03125 ), ( 0.03125, 0.03125 ) )
      vector.print %inverse : vector<2x2xf32>
    }
    gpu.terminator
  }
  return
}
