// Reading a program's text.

#ifndef MGPU_COMPILER_SOURCE_H
#define MGPU_COMPILER_SOURCE_H

#include <llvm/Support/MemoryBuffer.h>

namespace mgpu::compiler {

/// The file as UTF-8 with plain line ends, however it was saved; MLIR bytecode
/// as it is. Throws if it is missing or empty.
std::unique_ptr<llvm::MemoryBuffer> readSource(const std::string &path);

} // namespace mgpu::compiler

#endif
