// A 2:4 product, written without tokens. Each row of A repeats 1, 2, 3, 4, which
// pruning turns into 0, 0, 3, 4.
// REQUIRES: cusparselt || cpu
// RUN: mgpu-run %s | FileCheck %s

!matrix = memref<32x32xf16>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 32 : index
  %one = arith.constant 1.0 : f16
  %a = gpu.alloc host_shared () : !matrix
  %b = gpu.alloc host_shared () : !matrix
  %c = gpu.alloc host_shared () : !matrix
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %n step %c1 {
      %place = affine.apply affine_map<(j) -> (j mod 4 + 1)>(%j)
      %integer = arith.index_cast %place : index to i32
      %value = arith.sitofp %integer : i32 to f16
      memref.store %value, %a[%i, %j] : !matrix
      memref.store %one, %b[%i, %j] : !matrix
      memref.store %one, %c[%i, %j] : !matrix
    }
  }

  %sa = gpu.create_2to4_spmat {PRUNE_AND_CHECK} %n, %n, %a : !matrix
  %db = gpu.create_dn_tensor %b, %n, %n : index, index into !matrix
  %dc = gpu.create_dn_tensor %c, %n, %n : index, index into !matrix
  %s0, %s1, %s2 = gpu.spmm_buffer_size %sa, %db, %dc : index, index, index into f16
  %b0 = gpu.alloc (%s0) : memref<?xi8>
  %b1 = gpu.alloc (%s1) : memref<?xi8>
  %b2 = gpu.alloc (%s2) : memref<?xi8>
  gpu.spmm %sa, %db, %dc, %b0, %b1, %b2 : memref<?xi8>, memref<?xi8>, memref<?xi8> into f16
  gpu.destroy_sp_mat %sa
  gpu.destroy_dn_tensor %db
  gpu.destroy_dn_tensor %dc

  %row = vector.load %c[%c1, %c0] : !matrix, vector<4xf16>
  %shown = arith.extf %row : vector<4xf16> to vector<4xf32>
  // CHECK: ( 57, 57, 57, 57 )
  vector.print %shown : vector<4xf32>
  return
}
