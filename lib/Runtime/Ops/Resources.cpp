#include "Runtime/Ops/Resources.h"

namespace mgpu {

Target Resources::target(void *stream, std::optional<int> read,
                         std::optional<int> written) {
  Device *home = nullptr;
  if (int owner = read.value_or(written.value_or(-1));
      !stream && owner >= 0 && written != devices.currentOrdinal())
    home = &devices.get(owner);
  Queue &queue = queues.current();
  return {queue, queue.resolve(stream, home)};
}

void Resources::submit(const Target &target, const Operation &operation) {
  bool isLaunch = operation.as<Operation::Launch>();
  if (isLaunch && allocator.hasBlocksToPrefetch())
    operation.forEachAddress([&](Address address) {
      if (Range block = allocator.takePrefetch(address); !block.empty())
        attempt([&] {
          target.queue.submit(
              target.stream,
              {Operation::Prefetch{block, backend::Memory::Side::Device}});
        });
    });
  // A kernel's first launch may need memory for its stacks.
  if (isLaunch)
    acquire([&] { target.queue.submit(target.stream, operation); });
  else
    target.queue.submit(target.stream, operation);
  if (settings.checks && !target.device().checker() &&
      (isLaunch || operation.as<Operation::Dense>() ||
       operation.as<Operation::Call>()) &&
      !target.stream.isCapturing())
    target.finish();
}

void Resources::trim() {
  Lock lock(trimMutex);
  queues.trim();
  graphs.collect();
  modules.trim();
  workspaces.trim();
  allocator.trim();
}

} // namespace mgpu
