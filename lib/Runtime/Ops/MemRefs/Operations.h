// Turns a call of the C API into a checked job, and runs it. Thread safe.

#ifndef MGPU_RUNTIME_OPS_MEMREFS_OPERATIONS_H
#define MGPU_RUNTIME_OPS_MEMREFS_OPERATIONS_H

#include "Runtime/Ops/MemRefs/Executor.h"

namespace mgpu::memrefs {

/// An operation as the C API gives it.
struct Call {
  struct Unranked {
    int64_t rank;
    const MgpuMemRef *descriptor;
  };

  Action::Kind kind;
  Role indexed = RoleCount;
  Unranked destination, source, indices;
  int64_t elementBytes;
  int64_t indexBytes;
  const void *pattern;
  int32_t type;
  int32_t reduction;
  void *stream;
};

/// Refuses anything but an MgpuElementType.
kernels::Number readElementType(int32_t type);

class Operations {
public:
  Operations(Resources &resources, Transfers &transfers, Executor &executor)
      : resources(resources), transfers(transfers), executor(executor) {}

  void perform(const Call &call);

private:
  Resources &resources;
  Transfers &transfers;
  Executor &executor;
};

} // namespace mgpu::memrefs

#endif
