// A compiled program on its device.

#ifndef MGPU_PYTHON_PROGRAM_H
#define MGPU_PYTHON_PROGRAM_H

#include "Compiler/Jit.h"
#include "Dlpack.h"
#include "Errors.h"
#include "ExecutionEngine/Hosting.h"
#include "Gil.h"

#include <mutex>
#include <optional>

namespace mgpu::python {

class Program {
public:
  Program(const nb::bytes &object, size_t functionCount,
          const std::vector<std::string> &libraries, int ordinal,
          bool keepsMemory, bool hasThreads);
  ~Program();

  bool isOnCpu() const { return device.isHost(); }

  /// Its type is the host's for the CPU device.
  const dlpack::Device device;
  /// As in Compiler/Interface.h.
  const bool keepsMemory, hasThreads;
  std::unique_ptr<compiler::Jit> jit;
  /// Of the last call that did not wait. Under the GIL.
  std::shared_ptr<hosting::Fence> lastWork;

private:
  void unload() noexcept;
};

/// While it lives, the thread's work goes to one stream. Not under the GIL.
class StreamScope {
public:
  /// With no stream, it takes one of its own.
  StreamScope(const Program &program, std::optional<MgpuStream> given);
  StreamScope(const StreamScope &) = delete;
  ~StreamScope();

  /// After a failure: waits for what was queued, and mends the CPU device.
  void settle() const;

private:
  const Program &program;
  std::unique_lock<std::mutex> turn;
  MgpuStream own = nullptr;
};

} // namespace mgpu::python

#endif
