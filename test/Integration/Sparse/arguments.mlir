// The sparsifier leaves dense tensors on the host, so mgpu-run passes them there.
// A result may be a new buffer, an argument or a constant. The second run is cached.
// REQUIRES: kernels
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %python -c "import numpy as np; np.save('a', np.triu(np.ones((4, 4), 'f'))); np.save('x', np.arange(4, dtype='f'))"
// DEFINE: %{product} = env MGPU_CACHE=%t/cache mgpu-run %s --entry product --input a.npy --input x.npy
// RUN: %{product} | FileCheck %s
// RUN: %{product} --repeat 2 | FileCheck %s

// CHECK: [8, 9, 9, 8]
// CHECK: [8, 9, 9, 8]
// CHECK: [0, 1, 2, 3]
// CHECK: [2, 2, 2, 2]

#CSR = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
!Sparse = tensor<4x4xf32, #CSR>
!Row = tensor<4xf32>

func.func @product(%a: tensor<4x4xf32>, %x: !Row) -> (!Row, !Row, !Row, !Row) {
  %sparse = sparse_tensor.convert %a : tensor<4x4xf32> to !Sparse
  %twos = arith.constant dense<2.0> : !Row
  %y = linalg.matvec ins(%sparse, %x : !Sparse, !Row) outs(%twos : !Row) -> !Row
  bufferization.dealloc_tensor %sparse : !Sparse
  %sum = arith.addf %y, %x : !Row
  return %sum, %sum, %x, %twos : !Row, !Row, !Row, !Row
}
