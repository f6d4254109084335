// Corners of MLIR's folding and of its types, and sizes that do not fit.
// REQUIRES: kernels
// RUN: %python -c 'from numpy import *; save("%t.npy", arange(6, dtype="f4"))'
// DEFINE: %{run} = mgpu-run %s --input %t.npy --entry

!any = tensor<?xf32>

// RUN: %{run} reshaped --input 3 | FileCheck %s --check-prefix=RESHAPED
// RESHAPED: [-3, -4, -5]]
// RUN: not %{run} reshaped --input 4 2>&1 | FileCheck %s --check-prefix=COUNT
// COUNT: shapes.mlir:[[@LINE+4]]:{{.*}} the new shape has another number of elements
func.func @reshaped(%x: !any, %n: index) -> tensor<?x?xf32> {
  %c2 = arith.constant 2 : index
  %shape = tensor.from_elements %c2, %n : tensor<2xindex>
  %rows = tensor.reshape %x(%shape) : (!any, tensor<2xindex>) -> tensor<?x?xf32>
  %y = arith.negf %rows : tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// RUN: %{run} shifted | FileCheck %s --check-prefix=SHIFTED
// SHIFTED: [2, 3, 4, 5, 0, 0]
func.func @shifted(%x: tensor<6xf32>) -> tensor<6xf32> {
  %zero = arith.constant 0.0 : f32
  %y = tensor.pad %x low[-2] high[2] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<6xf32> to tensor<6xf32>
  return %y : tensor<6xf32>
}

// RUN: %{run} narrow | FileCheck %s --check-prefix=NARROW
// NARROW: [10, 21, 32, 43, 54, 65]
func.func @narrow(%x: tensor<6xf32>) -> tensor<6xi64> {
  %tens = arith.constant dense<[10, 20, 30, 40, 50, 60]> : tensor<6xi48>
  %ones = arith.fptosi %x : tensor<6xf32> to tensor<6xi48>
  %sum = arith.addi %ones, %tens : tensor<6xi48>
  %y = arith.extsi %sum : tensor<6xi48> to tensor<6xi64>
  return %y : tensor<6xi64>
}

// RUN: %{run} pooled --input 4 | FileCheck %s --check-prefix=POOLED
// POOLED: 1x4x1xf32
// POOLED: [5]]]
// RUN: not %{run} pooled --input 5 2>&1 | FileCheck %s --check-prefix=SHORT
// SHORT: dimension 1 of operand 0 is too short
func.func @pooled(%x: !any, %n: index) -> tensor<1x?x1xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %size = tensor.dim %x, %c0 : !any
  %row = tensor.expand_shape %x [[0, 1, 2]] output_shape [1, %size, 1] : !any into tensor<1x?x1xf32>
  %window = tensor.empty() : tensor<3xf32>
  %zeros = tensor.splat %zero[%n] : tensor<1x?x1xf32>
  %y = linalg.pooling_nwc_max ins(%row, %window : tensor<1x?x1xf32>, tensor<3xf32>) outs(%zeros : tensor<1x?x1xf32>) -> tensor<1x?x1xf32>
  return %y : tensor<1x?x1xf32>
}

// RUN: not %{run} cast 2>&1 | FileCheck %s --check-prefix=UNFIT
// RUN: not %{run} sliced 2>&1 | FileCheck %s --check-prefix=UNFIT
// RUN: not %{run} added 2>&1 | FileCheck %s --check-prefix=UNFIT
// RUN: not %{run} joined 2>&1 | FileCheck %s --check-prefix=UNFIT
// UNFIT: shapes.mlir:{{.*}}: the shapes do not fit
func.func @cast(%x: !any) -> tensor<8xf32> {
  %y = tensor.cast %x : !any to tensor<8xf32>
  return %y : tensor<8xf32>
}

func.func @sliced(%x: !any) -> tensor<4xf32> {
  %y = tensor.extract_slice %x[3] [4] [1] : !any to tensor<4xf32>
  return %y : tensor<4xf32>
}

func.func @added(%x: !any) -> tensor<8xf32> {
  %ones = arith.constant dense<1.0> : tensor<8xf32>
  %y = linalg.add ins(%ones, %x : tensor<8xf32>, !any) outs(%ones : tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

func.func @joined(%x: !any) -> tensor<2x?xf32> {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %x, %c0 : !any
  %row = tensor.expand_shape %x [[0, 1]] output_shape [1, %size] : !any into tensor<1x?xf32>
  %ones = arith.constant dense<1.0> : tensor<1x8xf32>
  %y = tensor.concat dim(0) %row, %ones : (tensor<1x?xf32>, tensor<1x8xf32>) -> tensor<2x?xf32>
  return %y : tensor<2x?xf32>
}
