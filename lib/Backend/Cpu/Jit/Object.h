// From NVVM bitcode to an object file for this host, through the cache.

#ifndef MGPU_BACKEND_CPU_JIT_OBJECT_H
#define MGPU_BACKEND_CPU_JIT_OBJECT_H

#include "Backend/Cpu/Jit/Retarget.h"

#include <llvm/Support/MemoryBuffer.h>

namespace mgpu::backend::cpu::jit {

struct Object {
  std::unique_ptr<llvm::MemoryBuffer> file;
  /// One for each of the program's kernels.
  std::vector<Entry> entries;
};

/// Describes the module in `program`, all but its addresses. Throws if it does
/// not compile.
Object objectFor(std::string_view bitcode, Checks checks, Program &program);

} // namespace mgpu::backend::cpu::jit

#endif
