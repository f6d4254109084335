// Finds out from PTX where a kernel's addresses come from. Needs no CUDA
// header.

#ifndef MGPU_BACKEND_CUDA_PTXREACH_H
#define MGPU_BACKEND_CUDA_PTXREACH_H

#include <set>
#include <string>
#include <string_view>

namespace mgpu::backend::cuda {

/// As Module::selfContainedKernels. Each address of such a kernel is a
/// parameter or a variable plus offsets, none of which was loaded unless it was
/// scaled.
std::set<std::string> findSelfContainedKernels(std::string_view ptx);

} // namespace mgpu::backend::cuda

#endif
