// Where a trace goes. One thread at a time may use it, and none of its calls
// fails: a trace must not change what the program does.

#ifndef MGPU_RUNTIME_OBSERVE_SINK_H
#define MGPU_RUNTIME_OBSERVE_SINK_H

#include "Backend/Activity.h"

#include <string>

namespace mgpu::trace {

/// What a host thread did between two readings of the steady clock.
struct HostSpan {
  /// A load is of one module, and a compile of several, ahead of their loads.
  enum Kind { Call, Wait, Load, Compile };

  Kind kind;
  int thread;
  /// A literal.
  const char *name;
  int64_t start, end;
};

/// The state of a pool, after a change.
struct MemorySample {
  int device;
  /// A literal.
  const char *use;
  uint64_t inUse, cached;
  int64_t time;
};

struct Ending {
  /// "CUPTI", or "events" and why.
  std::string clock;
  size_t lostActivities = 0;
  /// Lines about the blocks that were never freed.
  std::string leaks;
};

class Sink {
public:
  virtual ~Sink() = default;

  virtual void nameThread(int /*thread*/, std::string_view /*name*/) {}
  virtual void nameDevice(int /*device*/, std::string_view /*name*/) {}
  virtual void add(const HostSpan &span) = 0;
  virtual void add(const MemorySample &sample) = 0;
  virtual void add(const backend::Activity &activity) = 0;
  /// Makes what was added survive a crash.
  virtual void save() {}
  virtual void finish(const Ending &ending) = 0;
};

/// Prints a table when it finishes.
std::unique_ptr<Sink> makeSummary(std::optional<int> rank);

/// Writes Chrome's JSON trace format, which Perfetto reads, until the file has
/// `limit` bytes. Fails if it cannot create the file.
std::unique_ptr<Sink> makeTimeline(const std::string &path,
                                   std::optional<int> rank,
                                   size_t limit = 1024 * mebibyte);

} // namespace mgpu::trace

#endif
