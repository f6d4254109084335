// The files of --output.

#ifndef MGPU_RUN_OUTPUTS_H
#define MGPU_RUN_OUTPUTS_H

#include "Array.h"

namespace mgpu::run {

/// Throws if one cannot be written, or is the program or another of them.
void checkWritable(llvm::ArrayRef<std::string> paths,
                   const std::string &program);

/// If one cannot be written, no file changes. A pipe or a device may have.
void save(llvm::ArrayRef<Array> values, llvm::ArrayRef<std::string> paths);

} // namespace mgpu::run

#endif
