// What a function may do with the memory of one of its arguments.

#ifndef MGPU_COMPILER_USES_H
#define MGPU_COMPILER_USES_H

#include <mlir/IR/Value.h>

namespace mgpu::compiler {

struct Uses {
  bool isWritten = false;
  /// Whether host code, or a kernel, reads or writes it. The runtime's copies
  /// take any memory, and count as neither.
  bool isOnHost = false, isOnDevice = false;
  /// Its address reaches code that may do anything with it, there or anywhere.
  bool escapesOnHost = false, escapes = false;
  /// In bytes, as the program assumes it.
  uint64_t alignment = 1;
};

/// Follows views, control flow, calls and launches.
Uses usesOf(mlir::Value memref);

} // namespace mgpu::compiler

#endif
