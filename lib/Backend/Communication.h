// What a device offers to the libraries that carry data between processes.

#ifndef MGPU_BACKEND_COMMUNICATION_H
#define MGPU_BACKEND_COMMUNICATION_H

#include "Backend/Queues.h"
#include "Support/Address.h"
#include "Support/SharedLibrary.h"

#include <functional>
#include <vector>

namespace mgpu::backend {

/// For a device that NCCL, or a library with its functions, can drive.
class NcclSupport {
public:
  virtual ~NcclSupport() = default;

  virtual SharedLibrary::Name library() = 0;
  /// Makes the device current, as that library expects.
  virtual void enter() = 0;
  /// Stores to pinned memory in stream order. A graph can hold that.
  virtual void write(Address word, uint64_t value, Stream stream) = 0;
};

/// For a device whose streams can run code of the host on its memory.
class HostTasks {
public:
  struct Task {
    /// It reaches memory through Platform::hostAddress.
    std::function<void()> run;
    /// The rest is for MGPU_CHECK.
    const char *name;
    std::vector<Range> reads, writes;
    /// False if it only passes on what it reads.
    bool computes;
  };

  virtual ~HostTasks() = default;

  virtual void submit(Task task, Stream stream) = 0;
};

} // namespace mgpu::backend

#endif
