// Turns an NVVM module into one for the host.

#ifndef MGPU_BACKEND_CPU_JIT_RETARGET_H
#define MGPU_BACKEND_CPU_JIT_RETARGET_H

#include "Backend/Cpu/Abi.h"

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

namespace mgpu::backend::cpu::jit {

struct Entry {
  /// Empty for a kernel that is refused.
  std::string symbol;
  bool isCoroutine = false;
};

/// For the program's global at that index. Its own name might be that of a
/// function in the C library.
inline std::string symbolOfGlobal(size_t index) {
  return "mgpu.global." + std::to_string(index);
}

/// Describes the module in `program`, all but its code, and optimises it. Gives
/// an entry for each of the program's kernels.
llvm::Expected<std::vector<Entry>> retarget(llvm::Module &module,
                                            llvm::TargetMachine &host,
                                            Checks checks, Program &program);

} // namespace mgpu::backend::cpu::jit

#endif
