// The product of two sparse matrices, through cuSPARSE.

#ifndef MGPU_BACKEND_CUDA_SPGEMM_H
#define MGPU_BACKEND_CUDA_SPGEMM_H

#include "Backend/Cuda/CusparseHandles.h"
#include "Backend/Sparse.h"

namespace mgpu::backend::cuda {

std::unique_ptr<SparseSteps> startSpGemm(CusparseHandles &handles,
                                         const Product &product);

} // namespace mgpu::backend::cuda

#endif
