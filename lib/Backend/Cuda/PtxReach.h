// Finds out from PTX where a kernel's addresses come from. Needs no CUDA
// header.

#ifndef MGPU_BACKEND_CUDA_PTXREACH_H
#define MGPU_BACKEND_CUDA_PTXREACH_H

#include <set>
#include <string>
#include <string_view>

namespace mgpu::backend::cuda {

/// As Module::selfContainedKernels. Each address of such a kernel is a
/// parameter or a variable plus offsets that were not loaded. If it has a loop,
/// no branch depends on a loaded value.
std::set<std::string> findSelfContainedKernels(std::string_view ptx);

} // namespace mgpu::backend::cuda

#endif
