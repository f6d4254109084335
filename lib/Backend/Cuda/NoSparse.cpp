// Stands in for the sparse parts in a toolkit that has no cuSPARSE.

#include "Backend/Cuda/Device.h"

namespace mgpu::backend::cuda {

std::unique_ptr<Sparse> makeSparse(const Context &) { return nullptr; }

std::unique_ptr<StructuredSparse> makeStructuredSparse(const Context &) {
  return nullptr;
}

} // namespace mgpu::backend::cuda
