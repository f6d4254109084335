// Allocating and freeing, as the calling thread's queue has it. Thread safe.

#ifndef MGPU_RUNTIME_OPS_BLOCKS_H
#define MGPU_RUNTIME_OPS_BLOCKS_H

#include "Runtime/Ops/Resources.h"

namespace mgpu {

/// A device or managed block for work on a stream. Null for 0 bytes.
void *allocateBlock(Resources &resources, BlockKind kind, size_t bytes,
                    void *stream);
/// A block of any kind, on the thread's device.
void *allocateBlock(Resources &resources, BlockKind kind, size_t bytes);
void freeBlock(Resources &resources, void *pointer, void *stream);

/// Device memory for the work that its target is given while it lives. Freeing
/// it makes nobody wait.
class Temporary {
public:
  Temporary(Resources &resources, const Target &target, size_t bytes);
  Temporary(const Temporary &) = delete;
  ~Temporary();

  const Address address;

private:
  Resources &resources;
  const Target &target;
};

/// The same, but a graph can hold the work. A stream's scratch is mostly the
/// same memory each time, so a caller has only one at a time.
class Scratch {
public:
  Scratch(Resources &resources, const Target &target, size_t bytes);

  Address address = 0;

private:
  std::shared_ptr<const Address> workspace;
  std::optional<Temporary> temporary;
};

} // namespace mgpu

#endif
