// MLIR code calls the memref functions, beside copies that the pass rewrites.
// REQUIRES: kernels
// RUN: mgpu-run %s 2>&1 | FileCheck %s
// RUN: mgpu-run %s -o %t && %t | FileCheck %s
// RUN: %legalize %s | mlir-opt --lower-affine | %lower | %run | FileCheck %s

!token = !gpu.async.token
!rows = memref<*xf32>
!picks = memref<*xi32>
!row = memref<2xf32, strided<[1], offset: ?>>

func.func private @mgpuMemRefCopy(!rows, !rows, i64, !token) -> !token
func.func private @mgpuMemRefCopyBatch(i64, i64, index, index, i64, !token) -> !token
func.func private @mgpuMemRefGather(!rows, !rows, !picks, i64, i64, !token) -> !token
func.func private @mgpuMemRefScatterReduce(!rows, !rows, !picks, i32, i32, i64, !token) -> !token
func.func private @printMemrefF32(!rows)

memref.global "private" constant @table : memref<3x2xf32> = dense<[[1., 2.], [3., 4.], [5., 6.]]>
memref.global "private" constant @indices : memref<3xi32> = dense<[2, 0, 2]>

func.func @main() {
  %three = arith.constant 3 : i64
  %one = arith.constant 1 : i64
  %four = arith.constant 4 : i64
  %f32 = arith.constant 6 : i32
  %atomic_add = arith.constant 256 : i32
  %table = memref.get_global @table : memref<3x2xf32>
  %indices = memref.get_global @indices : memref<3xi32>
  %host = memref.alloc() : memref<3x2xf32>
  %picked = gpu.alloc() : memref<3x2xf32>
  %sums = gpu.alloc() : memref<3x2xf32>
  %any_table = memref.cast %table : memref<3x2xf32> to !rows
  %any_host = memref.cast %host : memref<3x2xf32> to !rows
  %any_picked = memref.cast %picked : memref<3x2xf32> to !rows
  %any_sums = memref.cast %sums : memref<3x2xf32> to !rows
  %any_indices = memref.cast %indices : memref<3xi32> to !picks

  // Each picked row is added to itself, as often as it was picked.
  // CHECK: [2, 4],
  // CHECK-NEXT: [3, 4],
  // CHECK-NEXT: [15, 18]]
  %t0 = gpu.wait async
  %t1 = call @mgpuMemRefCopy(%any_sums, %any_table, %four, %t0)
      : (!rows, !rows, i64, !token) -> !token
  %t2 = call @mgpuMemRefGather(%any_picked, %any_sums, %any_indices, %four, %four, %t1)
      : (!rows, !rows, !picks, i64, i64, !token) -> !token
  %t3 = call @mgpuMemRefScatterReduce(%any_sums, %any_picked, %any_indices, %f32, %atomic_add, %four, %t2)
      : (!rows, !rows, !picks, i32, i32, i64, !token) -> !token
  %t4 = gpu.memcpy async [%t3] %host, %sums : memref<3x2xf32>, memref<3x2xf32>
  gpu.wait [%t4]
  call @printMemrefF32(%any_host) : (!rows) -> ()

  // A batch turns the rows around, and then the first column is copied to the second.
  // CHECK: [15, 15],
  // CHECK-NEXT: [3, 3],
  // CHECK-NEXT: [2, 2]]
  %destinations = memref.alloca() : memref<3x!row>
  %sources = memref.alloca() : memref<3x!row>
  affine.for %i = 0 to 3 {
    %mirror = affine.apply affine_map<(i) -> (2 - i)>(%i)
    %to = memref.subview %picked[%i, 0] [1, 2] [1, 1] : memref<3x2xf32> to !row
    %from = memref.subview %sums[%mirror, 0] [1, 2] [1, 1] : memref<3x2xf32> to !row
    memref.store %to, %destinations[%i] : memref<3x!row>
    memref.store %from, %sources[%i] : memref<3x!row>
  }
  %written = memref.extract_aligned_pointer_as_index %destinations : memref<3x!row> -> index
  %read = memref.extract_aligned_pointer_as_index %sources : memref<3x!row> -> index
  %left = memref.subview %picked[0, 0] [3, 1] [1, 1] : memref<3x2xf32> to memref<3xf32, strided<[2]>>
  %right = memref.subview %picked[0, 1] [3, 1] [1, 1]
      : memref<3x2xf32> to memref<3xf32, strided<[2], offset: 1>>
  %u0 = gpu.wait async
  %u1 = call @mgpuMemRefCopyBatch(%three, %one, %written, %read, %four, %u0)
      : (i64, i64, index, index, i64, !token) -> !token
  %u2 = gpu.memcpy async [%u1] %right, %left
      : memref<3xf32, strided<[2], offset: 1>>, memref<3xf32, strided<[2]>>
  %u3 = gpu.memcpy async [%u2] %host, %picked : memref<3x2xf32>, memref<3x2xf32>
  gpu.wait [%u3]
  call @printMemrefF32(%any_host) : (!rows) -> ()
  return
}
