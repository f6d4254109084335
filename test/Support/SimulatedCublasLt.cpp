// Stands in for cuBLASLt on the simulated driver. Its "product" copies the
// first element of the library's first factor, which shows where and when it
// ran.

#include "Driver.h"

#include <cublasLt.h>

using Status = cublasStatus_t;
using Layout = cublasLtMatrixLayout_t;

Status cublasLtCreate(cublasLtHandle_t *handle) {
  static char any;
  *handle = reinterpret_cast<cublasLtHandle_t>(&any);
  return {};
}

const char *cublasLtGetStatusString(Status) { return "it failed"; }

Status cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t, size_t,
                                       cublasComputeType_t, cudaDataType_t) {
  return {};
}

Status cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t,
                                      cublasLtMatmulDescAttributes_t,
                                      const void *, size_t) {
  return {};
}

Status cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t,
                                             size_t) {
  return {};
}

Status
cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t,
                                     cublasLtMatmulPreferenceAttributes_t,
                                     const void *, size_t) {
  return {};
}

Status cublasLtMatrixLayoutInit_internal(Layout, size_t, cudaDataType, uint64_t,
                                         uint64_t, int64_t) {
  return {};
}

Status cublasLtMatrixLayoutSetAttribute(Layout, cublasLtMatrixLayoutAttribute_t,
                                        const void *, size_t) {
  return {};
}

Status cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t,
                                      Layout, Layout, Layout, Layout,
                                      cublasLtMatmulPreference_t, int,
                                      cublasLtMatmulHeuristicResult_t found[],
                                      int *count) {
  found[0].workspaceSize = sizeof(float);
  *count = 1;
  return {};
}

Status cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t, const void *,
                      const void *first, Layout, const void *, Layout,
                      const void *, const void *, Layout, void *result, Layout,
                      const cublasLtMatmulAlgo_t *, void *workspace, size_t,
                      cudaStream_t stream) {
  void *function = nullptr;
  mgpu::test::getProcAddress("cuMemcpyAsync", &function, 12000);
  auto copy = [&](void *to, const void *from) {
    return reinterpret_cast<decltype(&cuMemcpyAsync)>(function)(
               reinterpret_cast<CUdeviceptr>(to),
               reinterpret_cast<CUdeviceptr>(from), sizeof(float),
               stream) == CUDA_SUCCESS;
  };
  return copy(workspace, first) && copy(result, workspace)
             ? CUBLAS_STATUS_SUCCESS
             : CUBLAS_STATUS_EXECUTION_FAILED;
}
