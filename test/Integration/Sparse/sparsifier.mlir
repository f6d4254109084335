// Each product that the sparsifier sends to the library, with and without its own
// run-time support. The program never creates the environment.
// REQUIRES: kernels
// DEFINE: %{options} = enable-gpu-libgen gpu-triple=nvptx64-nvidia-cuda gpu-format=%gpu_compilation_format
// RUN: mlir-opt %s --sparsifier='%{options} enable-runtime-library=true' -o %t
// RUN: FileCheck %s --check-prefix=CALLS < %t
// RUN: %run %t | FileCheck %s
// RUN: mlir-opt %s --sparsifier='%{options} enable-runtime-library=false' | %run | FileCheck %s
// RUN: mgpu-run %t | FileCheck %s
// RUN: mgpu-run %s | FileCheck %s
// RUN: mgpu-run %s --verbose 2>&1 | grep enable-gpu-libgen
// mgpu-run leaves types that a device may lack to loops on the host.
// RUN: sed 's/f32/i32/g; s/\.0//g; s/mulf/muli/; s/addf/addi/' %s | mgpu-run | FileCheck %s

// CALLS-DAG: call @mgpuCreateCoo(
// CALLS-DAG: call @mgpuCreateCsc(
// CALLS-DAG: call @mgpuSpMV(
// CALLS-DAG: call @mgpuSpMM(
// CALLS-DAG: call @mgpuSDDMM(
// CALLS-DAG: call @mgpuSpGEMMCopy(

#COO = #sparse_tensor.encoding<{map = (i, j) -> (i : compressed(nonunique), j : singleton(soa))}>
#CSC = #sparse_tensor.encoding<{map = (i, j) -> (j : dense, i : compressed)}>
#CSR = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32}>
!dense = tensor<3x3xf32>
!csr = tensor<3x3xf32, #CSR>

func.func @print(%matrix: !dense) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %all = vector.transfer_read %matrix[%c0, %c0], %zero : !dense, vector<3x3xf32>
  vector.print %all : vector<3x3xf32>
  return
}

func.func @printSparse(%matrix: !csr) {
  %dense = sparse_tensor.convert %matrix : !csr to !dense
  call @print(%dense) : (!dense) -> ()
  return
}

func.func @spmv(%a: tensor<3x3xf32, #COO>, %x: tensor<3xf32>, %y: tensor<3xf32>) -> tensor<3xf32> {
  %sum = linalg.matvec ins(%a, %x : tensor<3x3xf32, #COO>, tensor<3xf32>) outs(%y : tensor<3xf32>) -> tensor<3xf32>
  return %sum : tensor<3xf32>
}

func.func @spmm(%a: tensor<3x3xf32, #CSC>, %b: !dense, %c: !dense) -> !dense {
  %sum = linalg.matmul ins(%a, %b : tensor<3x3xf32, #CSC>, !dense) outs(%c : !dense) -> !dense
  return %sum : !dense
}

func.func @spgemm(%a: !csr, %b: !csr) -> !csr {
  %empty = tensor.empty() : !csr
  %product = linalg.matmul ins(%a, %b : !csr, !csr) outs(%empty : !csr) -> !csr
  return %product : !csr
}

func.func @sddmm(%s: !csr, %a: !dense, %b: !dense) -> !dense {
  %sum = linalg.generic {
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : !dense, !dense) outs(%s : !csr) {
  ^bb0(%x: f32, %y: f32, %old: f32):
    %zero = arith.constant 0.0 : f32
    %term = sparse_tensor.unary %old : f32 to f32
      present = {
      ^bb0(%unused: f32):
        %xy = arith.mulf %x, %y : f32
        sparse_tensor.yield %xy : f32
      }
      absent = {}
    %new = sparse_tensor.reduce %old, %term, %zero : f32 {
    ^bb0(%p: f32, %q: f32):
      %pq = arith.addf %p, %q : f32
      sparse_tensor.yield %pq : f32
    }
    linalg.yield %new : f32
  } -> !csr
  %result = sparse_tensor.convert %sum : !csr to !dense
  return %result : !dense
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %a = arith.constant dense<[[1.0, 0.0, 2.0], [0.0, 0.0, 0.0], [0.0, 3.0, 4.0]]> : !dense
  %b = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0]]> : !dense
  %zeros = arith.constant dense<0.0> : !dense
  %x = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %coo = sparse_tensor.convert %a : !dense to tensor<3x3xf32, #COO>
  %csc = sparse_tensor.convert %a : !dense to tensor<3x3xf32, #CSC>
  %csr = sparse_tensor.convert %a : !dense to !csr
  %noEntries = sparse_tensor.convert %zeros : !dense to !csr

  // CHECK: ( 8, 2, 21 )
  %y = bufferization.alloc_tensor() copy(%x) : tensor<3xf32>
  %ax = call @spmv(%coo, %x, %y) : (tensor<3x3xf32, #COO>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  %shown = vector.transfer_read %ax[%c0], %zero : tensor<3xf32>, vector<3xf32>
  vector.print %shown : vector<3xf32>

  // CHECK-NEXT: ( ( 16, 20, 24 ), ( 4, 5, 6 ), ( 47, 55, 63 ) )
  %c = bufferization.alloc_tensor() copy(%b) : !dense
  %ab = call @spmm(%csc, %b, %c) : (tensor<3x3xf32, #CSC>, !dense, !dense) -> !dense
  call @print(%ab) : (!dense) -> ()

  // CHECK-NEXT: ( ( 1, 6, 10 ), ( 0, 0, 0 ), ( 0, 12, 16 ) )
  %aa = call @spgemm(%csr, %csr) : (!csr, !csr) -> !csr
  call @printSparse(%aa) : (!csr) -> ()

  // CHECK-NEXT: ( ( 0, 0, 0 ), ( 0, 0, 0 ), ( 0, 0, 0 ) )
  %nothing = call @spgemm(%csr, %noEntries) : (!csr, !csr) -> !csr
  call @printSparse(%nothing) : (!csr) -> ()

  // CHECK-NEXT: ( ( 31, 0, 44 ), ( 0, 0, 0 ), ( 0, 129, 154 ) )
  %sampled = call @sddmm(%csr, %b, %b) : (!csr, !dense, !dense) -> !dense
  call @print(%sampled) : (!dense) -> ()
  return
}
