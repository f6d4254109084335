// A transposed product of interleaved COO, right behind a slow kernel that writes
// its input. LLVM's runtime would run it on another stream, and read zeros.
// REQUIRES: kernels
// RUN: %lower %s | %run | FileCheck %s
// RUN: mgpu-run %s | FileCheck %s

// ( 1 0 2 )
// ( 0 3 0 )
memref.global constant @indices : memref<6xi32> = dense<[0, 0, 0, 2, 1, 1]>
memref.global constant @values : memref<3xf32> = dense<[1.0, 2.0, 3.0]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %hostIndices = memref.get_global @indices : memref<6xi32>
  %hostValues = memref.get_global @values : memref<3xf32>
  %result = memref.alloc() : memref<3xf32>

  %t0 = gpu.wait async
  %indices, %t1 = gpu.alloc async [%t0] () : memref<6xi32>
  %values, %t2 = gpu.alloc async [%t1] () : memref<3xf32>
  %x, %t3 = gpu.alloc async [%t2] () : memref<2xf32>
  %y, %t4 = gpu.alloc async [%t3] () : memref<3xf32>
  %t5 = gpu.memcpy async [%t4] %indices, %hostIndices : memref<6xi32>, memref<6xi32>
  %t6 = gpu.memcpy async [%t5] %values, %hostValues : memref<3xf32>, memref<3xf32>
  %t7 = gpu.memset async [%t6] %x, %zero : memref<2xf32>, f32
  %t8 = gpu.memset async [%t7] %y, %one : memref<3xf32>, f32
  %a, %t9 = gpu.create_coo_aos async [%t8] %c2, %c3, %c3, %indices, %values : memref<6xi32>, memref<3xf32>
  %dx, %t10 = gpu.create_dn_tensor async [%t9] %x, %c2 : index into memref<2xf32>
  %dy, %t11 = gpu.create_dn_tensor async [%t10] %y, %c3 : index into memref<3xf32>
  %size, %t12 = gpu.spmv_buffer_size async [%t11] %a{TRANSPOSE}, %dx, %dy into f32
  %buffer, %t13 = gpu.alloc async [%t12] (%size) : memref<?xi8>
  // The library's first product loads its kernels, which waits for the device.
  %t14 = gpu.spmv async [%t13] %a{TRANSPOSE}, %dx, %dy, %buffer : memref<?xi8> into f32

  %t15 = gpu.launch async [%t14] blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                                 threads(%tx, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %steps = arith.constant 5000000 : index
    %half = arith.constant 0.5 : f32
    %five = arith.constant 5.0 : f32
    %start = memref.load %x[%tx] : memref<2xf32>
    %ten = scf.for %i = %c0 to %steps step %c1 iter_args(%v = %start) -> f32 {
      %less = arith.mulf %v, %half : f32
      %next = arith.addf %less, %five : f32
      scf.yield %next : f32
    }
    memref.store %ten, %x[%tx] : memref<2xf32>
    gpu.terminator
  }
  %t16 = gpu.spmv async [%t15] %a{TRANSPOSE}, %dx, %dy, %buffer : memref<?xi8> into f32
  %t17 = gpu.destroy_sp_mat async [%t16] %a
  %t18 = gpu.destroy_dn_tensor async [%t17] %dx
  %t19 = gpu.destroy_dn_tensor async [%t18] %dy
  %t20 = gpu.memcpy async [%t19] %result, %y : memref<3xf32>, memref<3xf32>
  gpu.wait [%t20]

  %shown = vector.load %result[%c0] : memref<3xf32>, vector<3xf32>
  // CHECK: ( 11, 31, 21 )
  vector.print %shown : vector<3xf32>
  return
}
