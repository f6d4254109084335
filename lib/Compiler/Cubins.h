// Machine code for NVIDIA's GPUs, from the tools of a CUDA toolkit.

#ifndef MGPU_COMPILER_CUBINS_H
#define MGPU_COMPILER_CUBINS_H

#include <optional>
#include <string>
#include <string_view>

namespace mgpu::compiler {

/// Empty if there is no such tool.
std::string findCudaTool(const char *name);

/// False without ptxas and fatbinary, or if they do not know the chip.
bool canAssemble(const std::string &chip);

/// A fatbin with a cubin, and with the PTX for later chips. Thread safe.
std::string assemble(std::string_view ptx, const std::string &chip,
                     int optLevel);

} // namespace mgpu::compiler

#endif
