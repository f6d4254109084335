// The source lines in PTX.

#ifndef MGPU_BACKEND_CUDA_PTXLINES_H
#define MGPU_BACKEND_CUDA_PTXLINES_H

#include <map>
#include <string>
#include <string_view>

namespace mgpu::backend::cuda {

/// Where each kernel begins, as `file:line`, if the PTX says.
std::map<std::string, std::string> findKernelLines(std::string_view ptx);

} // namespace mgpu::backend::cuda

#endif
