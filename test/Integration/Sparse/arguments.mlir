// The sparsifier leaves dense tensors on the host, so mgpu-run passes them there.
// A result may be a new buffer, an argument or a constant. The second run is cached.
// REQUIRES: kernels
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %python -c "import numpy as np; np.save('a', np.triu(np.ones((4, 4), 'f'))); np.save('x', np.arange(4, dtype='f')); np.save('long', np.ones(5, 'f'))"
// DEFINE: %{product} = env MGPU_CACHE=%t/cache mgpu-run %s --entry product --input a.npy --input x.npy
// RUN: %{product} | FileCheck %s
// RUN: %{product} --repeat 2 | FileCheck %s

// CHECK: [8, 9, 9, 8]
// CHECK: [8, 9, 9, 8]
// CHECK: [0, 1, 2, 3]
// CHECK: [2, 2, 2, 2]

// An argument keeps its value, a result may be a block, and sizes are checked.
// RUN: mgpu-run %s --entry mixed --input x.npy --input x.npy --repeat 1 | FileCheck %s --check-prefix=MIXED
// MIXED-COUNT-2: {{^}}6{{$}}
// MIXED: [0, 2, 4, 6]
// MIXED: [6, 6, 6, 6]
// RUN: not mgpu-run %s --entry mixed --input x.npy --input long.npy 2>&1 | FileCheck %s --check-prefix=SIZES
// SIZES: the shapes do not fit

// Functions that the entry does not reach leave it to mgpu-offload.
// RUN: mgpu-run %s --entry dense --input x.npy --verbose 2>&1 | FileCheck %s --check-prefix=DENSE --implicit-check-not=mgpu-sparsify
// DENSE: [0, 1, 4, 9]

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

#Compressed = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
!Any = tensor<?xf32>

func.func @mixed(%x: !Any, %y: !Any) -> (!Any, !Row) {
  %sparse = sparse_tensor.convert %y : !Any to tensor<?xf32, #Compressed>
  bufferization.dealloc_tensor %sparse : tensor<?xf32, #Compressed>
  %sum = arith.addf %x, %y : !Any
  %c3 = arith.constant 3 : index
  %last = tensor.extract %sum[%c3] : !Any
  vector.print %last : f32
  %block = gpu.alloc host_shared () : memref<4xf32>
  linalg.fill ins(%last : f32) outs(%block : memref<4xf32>)
  %filled = bufferization.to_tensor %block restrict : memref<4xf32> to !Row
  return %sum, %filled : !Any, !Row
}

func.func @dense(%x: !Row) -> !Row {
  %y = arith.mulf %x, %x : !Row
  return %y : !Row
}
