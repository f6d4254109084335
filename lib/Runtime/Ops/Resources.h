// All that the operations are built on. Thread safe, and never destroyed.

#ifndef MGPU_RUNTIME_OPS_RESOURCES_H
#define MGPU_RUNTIME_OPS_RESOURCES_H

#include "Runtime/Code/BuiltInKernels.h"
#include "Runtime/Graphs/Queues.h"
#include "Runtime/Memory/Staging.h"
#include "Runtime/Memory/Workspaces.h"
#include "Runtime/Ops/BadIndices.h"

namespace mgpu {

/// A stream that a call was given, and the queue that takes its work.
struct Target {
  Device &device() const { return stream.device; }
  /// Waits for the stream, because the host needs a result.
  void finish() const { queue.finish(stream); }

  Queue &queue;
  Stream &stream;
};

class Resources {
public:
  explicit Resources(const Settings &settings) : settings(settings) {}

  /// A null stream is that of the thread's device, unless the memory that is
  /// read and written is all elsewhere.
  Target target(void *stream, std::optional<int> read = {},
                std::optional<int> written = {});

  /// Queues an operation, and with MGPU_CHECK waits for one that runs code.
  void submit(const Target &target, const Operation &operation);

  /// Runs one step that needs memory, and leaves no trace if it gets none. It
  /// is tried again once the caches are given back.
  template <typename Step>
  decltype(auto) acquire(Step step) {
    for (int failures = 0;; ++failures) {
      try {
        return step();
      } catch (const Error &error) {
        // Other threads may fill the caches again between two tries.
        if (error.failure != Failure::OutOfMemory || failures == 3)
          throw;
      }
      // Others may have queued frees.
      if (failures != 0)
        direct.finish(allDevices);
      trim();
    }
  }

  /// Gives cached memory and modules back.
  void trim();

  const Settings &settings;
  Devices devices{settings};
  Streams streams{devices};
  Visibility visibility{allocator, pins};
  /// For the runtime's own waits, which are always real.
  DirectQueue direct{streams};
  Allocator allocator{settings, streams, direct};
  Pins pins{devices, direct};
  Staging staging;
  Workspaces workspaces;
  Modules modules{devices, direct};
  BuiltInKernels builtInKernels{modules};
  Graphs graphs{streams, direct, allocator, modules};
  Queues queues{settings,
                direct,
                {streams, allocator, modules,
                 settings.defersWaits ? &visibility : nullptr},
                graphs};
  BadIndices badIndices;

private:
  /// A block that a trim is giving back is neither cached nor free, so a second
  /// thread that is short of memory must wait for it.
  Mutex trimMutex;
};

} // namespace mgpu

#endif
