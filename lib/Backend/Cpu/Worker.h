// One thread's share of a launch.

#ifndef MGPU_BACKEND_CPU_WORKER_H
#define MGPU_BACKEND_CPU_WORKER_H

#include "Backend/Cpu/Async/Async.h"
#include "Backend/Cpu/Check/Accesses.h"
#include "Backend/Cpu/Device.h"

namespace mgpu::backend::cpu {

struct Worker {
  /// Whether a kernel may touch all those bytes.
  bool canReach(Range range);
  /// "0x..., which is in ...", for an address that it may not.
  std::string describeStray(Address address) const;

  Host &host;
  int ordinal;
  const Program &program;
  const CompiledKernel &code;
  Range arguments;
  /// The allocations that were freed before the launch, but given to it.
  std::span<const Range> freed;
  /// The kernel's frames lie below it.
  Address stackTop;
  /// Those of threads that are coroutines.
  Range frames;
  /// Of each block.
  size_t sharedBytes = 0;
  /// Null unless the kernel needs it.
  std::unique_ptr<Async> async;
  /// Null without MGPU_CHECK.
  std::unique_ptr<Accesses> accesses;
  std::array<Range, 4> reached{};
  size_t reachedTurn = 0;
};

inline Range rangeOf(const Program::Global &variable) {
  const Address begin = addressOf(variable.address);
  return {begin, begin + variable.bytes};
}

DeviceLibrary deviceLibrary();

} // namespace mgpu::backend::cpu

#endif
