// Works around a fault of the PTX compiler in CUDA 13.0. Needs no CUDA header.
//
// LLVM's registers have no types from version 21 on. Where PTX stores the low
// bits of a wider one that holds a float, that compiler converts the float to
// an integer. MLIR stores each half of an i64 that way.

#ifndef MGPU_BACKEND_CUDA_PTXSTORES_H
#define MGPU_BACKEND_CUDA_PTXSTORES_H

#include <optional>
#include <string>
#include <string_view>

namespace mgpu::backend::cuda {

/// Puts an explicit conversion before each such store of LLVM's, on the same
/// line. None if there is no such store.
std::optional<std::string> mendNarrowStores(std::string_view ptx);

} // namespace mgpu::backend::cuda

#endif
