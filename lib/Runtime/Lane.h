// What the runtime knows of the work on one of its own streams.

#ifndef MGPU_RUNTIME_LANE_H
#define MGPU_RUNTIME_LANE_H

#include "Runtime/Devices.h"
#include "Runtime/Trace/Span.h"

namespace mgpu {

/// The position of a piece of work on its lane, from 1. It is drawn after the
/// driver or the Replayer has taken the work, so an event or a wait that starts
/// later covers every ticket up to Lane::queued.
using Ticket = uint64_t;

inline void raiseTo(std::atomic<uint64_t> &counter, uint64_t value) {
  uint64_t seen = counter.load();
  while (seen < value && !counter.compare_exchange_weak(seen, value)) {
  }
}

/// The last few different kernels on a lane, for the message about a fault.
/// Threads that share a lane may overwrite each other's notes.
class RecentKernels {
public:
  void note(const void *kernel, Ticket ticket) {
    constexpr auto relaxed = std::memory_order_relaxed;
    Entry *slot = entries.data();
    for (Entry &entry : entries) {
      if (entry.kernel.load(relaxed) == kernel)
        return entry.ticket.store(ticket, relaxed);
      if (entry.ticket.load(relaxed) < slot->ticket.load(relaxed))
        slot = &entry;
    }
    forgotten.store(slot->ticket.load(relaxed), relaxed);
    slot->kernel.store(kernel, relaxed);
    slot->ticket.store(ticket, relaxed);
  }

  /// Adds the kernels launched after `ticket`, and null for any forgotten.
  void collectAfter(Ticket ticket, std::vector<const void *> &kernels) const {
    for (const Entry &entry : entries)
      if (entry.ticket > ticket)
        kernels.push_back(entry.kernel);
    if (forgotten > ticket)
      kernels.push_back(nullptr);
  }

private:
  struct Entry {
    std::atomic<const void *> kernel = nullptr;
    std::atomic<Ticket> ticket = 0;
  };

  std::array<Entry, 16> entries;
  std::atomic<Ticket> forgotten = 0;
};

/// Lives, like its stream, as long as the process.
struct alignas(64) Lane {
  explicit Lane(Device &device, int priority = 0)
      : device(device), handle(device.queues().createStream(priority)),
        priority(priority) {}

  /// Work that others queue on the stream is not counted.
  bool isKnownIdle() const { return completed >= queued; }
  /// True if new work on any other lane would not start any sooner.
  bool isAsGoodAsIdle() const { return isKnownIdle() || deferred >= queued; }

  Device &device;
  const backend::Stream handle;
  const int priority;

  std::atomic<Ticket> queued = 0;
  std::atomic<Ticket> completed = 0;
  /// The last work that may touch memory which the host can see.
  std::atomic<Ticket> hostVisible = 0;
  /// With deferred waits: the last work that such a wait must not pass, and the
  /// last that one has passed.
  std::atomic<Ticket> observable = 0;
  std::atomic<Ticket> deferred = 0;
  /// Nonzero while it is handed out and has had no work. Counts down with each
  /// fence that is recorded early for its sake.
  std::atomic<int> fresh = 0;
  /// Two holders have had it at once, so one may still after a release. Under
  /// the pool's lock.
  bool everShared = false;
  /// The pool's clock when the lane was last handed out or given work.
  std::atomic<uint64_t> lastUse = 0;

  // The rest is the Scheduler's, and is written under its lock.

  std::atomic<bool> listed = false;
  /// The lane is behind every mark up to this epoch.
  std::atomic<uint64_t> joinedEpoch = 0;
  /// As of this epoch, the lane needs nothing done before it takes work.
  std::atomic<uint64_t> readyEpoch = 0;
  /// All later work, on any lane, must run behind this ticket.
  Ticket mark = 0;
  uint64_t markEpoch = 0;
  bool markIsUpload = false;
  /// An event that was recorded at or after `fenced`.
  backend::Event fence = nullptr;
  Ticket fenced = 0;

  RecentKernels recentKernels;
};

struct Work {
  /// May read or write memory that the host can see, or print.
  bool hostVisible = false;
  /// Copies from pageable memory, and so goes before all later work.
  bool upload = false;
  /// Not known to be harmless to a deferred wait, though a barrier may pass it.
  bool inDoubt = false;
  const void *kernel = nullptr;
  /// For a launch that may be held back and replayed.
  backend::Kernel *code = nullptr;
  const backend::Launch *launch = nullptr;
  /// For a trace. Null if the work only keeps an order or gives a hint.
  const char *name = nullptr;
  /// Of a copy or a fill, and 0 for work that runs code.
  size_t bytes = 0;

  Work named(const char *newName, size_t newBytes = 0) const {
    Work work = *this;
    work.name = newName;
    work.bytes = newBytes;
    return work;
  }

  bool isObservable() const { return hostVisible || inDoubt; }
};

class Capture;

/// A stream that a call was given. It is valid for that call only.
struct Target {
  Target(Lane &lane) : device(lane.device), handle(lane.handle), lane(&lane) {}
  Target(Device &device, backend::Stream foreign, Capture *capture = nullptr)
      : device(device), handle(foreign), capture(capture) {}

  Device &device;
  backend::Stream handle;
  /// Null for a stream made elsewhere.
  Lane *lane = nullptr;
  /// Set if the thread is capturing through mgpu.
  Capture *capture = nullptr;
};

/// Makes the host wait for a stream or an event, which a trace counts.
template <typename Handle>
void waitFor(Device &device, Handle handle) {
  trace::Waiting waiting;
  device.queues().synchronize(handle);
}

/// False if work on the target is being captured.
inline bool isRunning(const Target &target) {
  return !target.capture && !target.device.queues().isCapturing(target.handle);
}

/// Fails if work on the target is being captured, and so cannot use `what`.
inline void requireRunning(const Target &target, const char *what) {
  if (!isRunning(target))
    refuse("the stream is capturing a graph, which cannot hold ", what);
}

} // namespace mgpu

#endif
