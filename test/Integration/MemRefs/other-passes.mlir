// A copy into a view stays right whatever other passes run around the rewrite.
// REQUIRES: kernels
// RUN: mgpu-run %s --pipeline=--canonicalize 2>&1 | FileCheck %s
// RUN: mgpu-run %s --pipeline='--gpu-kernel-outlining --gpu-async-region' 2>&1 | FileCheck %s
// RUN: mgpu-run %s --pipeline=--gpu-lower-to-nvvm-pipeline 2>&1 | FileCheck %s
// RUN: %legalize %s | mlir-opt --llvm-request-c-wrappers | %lower | %run | FileCheck %s
// RUN: sed 's|^ *// SPARSE:||' %s | mgpu-run 2>&1 | FileCheck %s

!view = memref<2xi32, strided<[1], offset: 2>>
!start = memref<1x?xi32, strided<[3, 1]>>

memref.global "private" constant @given : memref<2xi32> = dense<[7, 8]>
memref.global "private" constant @rows : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>

func.func @main() {
  // SPARSE: %dense = arith.constant dense<[0.0, 2.0]> : tensor<2xf32>
  // SPARSE: %sparse = sparse_tensor.convert %dense : tensor<2xf32> to tensor<2xf32, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zeros = arith.constant dense<0> : vector<4xi32>
  %data = gpu.alloc host_shared () : memref<4xi32>
  vector.store %zeros, %data[%c0] : memref<4xi32>, vector<4xi32>
  %given = memref.get_global @given : memref<2xi32>
  %end = memref.subview %data[2] [2] [1] : memref<4xi32> to !view
  gpu.memcpy %end, %given : !view, memref<2xi32>

  // A canonicalizer folds this cast into the copy.
  %rows = memref.get_global @rows : memref<2x3xi32>
  %start = memref.subview %rows[0, 0] [1, %c1] [1, 1] : memref<2x3xi32> to !start
  %from = memref.cast %start : !start to memref<1x?xi32>
  %to = memref.reinterpret_cast %data to offset: [0], sizes: [1, %c1], strides: [%c1, 1]
      : memref<4xi32> to memref<1x?xi32>
  gpu.memcpy %to, %from : memref<1x?xi32>, memref<1x?xi32>

  // CHECK: ( 1, 0, 7, 8 )
  %all = vector.load %data[%c0] : memref<4xi32>, vector<4xi32>
  vector.print %all : vector<4xi32>
  return
}
