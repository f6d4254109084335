// Sparsity that shows only in types goes through the sparsifier too.
// RUN: mgpu-run %s -c -o %t --verbose 2>&1 | grep mgpu-sparsify

#CSR = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
!Sparse = tensor<8x8xf32, #CSR>

func.func @square(%a: !Sparse) -> !Sparse {
  %empty = tensor.empty() : !Sparse
  %product = linalg.matmul ins(%a, %a : !Sparse, !Sparse) outs(%empty : !Sparse) -> !Sparse
  return %product : !Sparse
}
