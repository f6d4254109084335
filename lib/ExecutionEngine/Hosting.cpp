#include "ExecutionEngine/Hosting.h"

#include "ExecutionEngine/ScopedContext.h"
#include "Runtime/Ops/MemRefs/Overlap.h"
#include "Runtime/Ops/StrayPointers.h"
#include "Support/Guard.h"

namespace mgpu::hosting {

struct Fence {
  ~Fence() {
    fence.reset();
    Runtime::get().devices.restoreThread();
  }
  std::optional<mgpu::Fence> fence;
};

/// For work that nobody asked for, and whose failure shows at a later call.
template <typename Action>
static bool quietly(Action action) {
  Runtime &runtime = Runtime::get();
  absl::Cleanup restore = [&] { runtime.devices.restoreThread(); };
  return attempt([&] {
    runtime.enterCall();
    action(runtime);
  });
}

std::string readSettings() {
  std::string problem = Settings::parse(std::getenv).problem;
  if (problem.empty())
    Settings::get();
  return problem;
}

std::string runGuarded(const std::function<void()> &code) try {
  mgpu::runGuarded(code);
  return "";
} catch (const BadAddress &crash) {
  const std::string why = explainHostAccess(Runtime::get(), crash.address);
  return why.empty() ? crash.what() : why;
} catch (const Error &error) {
  return error.what();
}

void escape(const char *message) { escapeGuard(message); }

std::shared_ptr<void> putHandlersInFront() {
  return std::make_shared<HandlersInFront>();
}

void unwind() {
  Runtime &runtime = Runtime::get();
  comm::Collectives::dropGroup();
  // Not quietly, which may fail before a batch has ended.
  while (Queues::isInBatch())
    attempt([&] { runtime.queues.endBatch(/*mayLeaveToScope=*/false); });
  runtime.devices.restoreThread();
}

void recover(int device) {
  quietly([&](Runtime &runtime) {
    Device &faulted = runtime.devices.get(device);
    if (!runtime.reporter.hasFaulted() || !faulted.queues().recover())
      return;
    runtime.reporter.forgetFault();
    runtime.direct.finish(bitOf(faulted));
  });
}

bool overlap(int rank, const MgpuMemRef *memref, int64_t elementBytes,
             int otherRank, const MgpuMemRef *other,
             int64_t otherElementBytes) {
  return memrefs::overlap({rank, memref, elementBytes},
                          {otherRank, other, otherElementBytes});
}

bool overlapsItself(int rank, const MgpuMemRef *memref, int64_t elementBytes) {
  return memrefs::overlapsItself({rank, memref, elementBytes});
}

void *hostPointer(void *block) {
  return pointerTo(
      Runtime::get().devices.platform().hostAddress(addressOf(block)));
}

bool isCapturing(MgpuStream stream) {
  bool answer = false;
  quietly([&](Runtime &runtime) {
    answer = runtime.target(stream).stream.isCapturing();
  });
  return answer;
}

void setWorld(MgpuComm comm) { Runtime::get().communicators.setWorld(comm); }

std::shared_ptr<Fence> record(MgpuStream stream) {
  auto made = std::make_shared<Fence>();
  ScopedContext("mgpuEventRecord").run([&](Runtime &runtime) {
    const Target target = runtime.target(stream);
    made->fence = target.queue.fence(target.stream);
  });
  return made;
}

bool isFinished(const Fence &fence) {
  bool answer = true;
  if (fence.fence)
    quietly([&](Runtime &) { answer = fence.fence->isFinished(); });
  return answer;
}

void finish(const Fence &fence) {
  if (fence.fence)
    quietly([&](Runtime &) { fence.fence->finishBy(Deadline::max()); });
}

bool freeBehind(void *block, int device, std::span<const MgpuStream> streams) {
  bool mustWait = false;
  quietly([&](Runtime &runtime) {
    Queue &queue = runtime.queues.current();
    Fences fences;
    for (MgpuStream handle : streams) {
      Stream &stream = queue.resolve(handle, &runtime.devices.get(device));
      // The default stream cannot be asked while a blocking one captures.
      mustWait = true;
      if (stream.isCapturing())
        return;
      mustWait = false;
      fences.push_back(queue.fence(stream));
    }
    runtime.allocator.free(addressOf(block), std::move(fences),
                           /*mayWait=*/false);
  });
  return !mustWait;
}

void shrinkPool() {
  quietly([](Runtime &runtime) { runtime.allocator.shrinkToLimits(); });
}

} // namespace mgpu::hosting
