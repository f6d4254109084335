// The runtime's own streams. They are never destroyed, since valid programs
// destroy a stream twice, or use it afterwards. Thread safe.

#ifndef MGPU_RUNTIME_ORDER_STREAMPOOL_H
#define MGPU_RUNTIME_ORDER_STREAMPOOL_H

#include "Runtime/Order/StreamTable.h"

namespace mgpu {

class StreamPool {
public:
  /// A released stream rests until this many others have been released, so that
  /// a second destroy of its token does not take it from a new holder.
  static constexpr uint64_t restLength = 2;

  explicit StreamPool(StreamTable &table) : table(table) {}

  /// An idle stream that is never shared, as a capture needs.
  Stream &acquire(Device &device);
  /// An idle stream for a program, which may never give it back. Once it holds
  /// very many, it gets one of those.
  Stream &acquireOrShare(Device &device, int priority);
  /// Takes this very stream, busy or not. False if somebody holds it.
  bool takeBack(Stream &stream);
  /// Harmless if the stream is released already.
  void release(Stream &stream);

private:
  struct Released {
    Stream *stream;
    /// The pool's count of releases, this one included.
    uint64_t number;
    /// If not, others may have queued work on it before they destroyed it.
    bool followedWait;
  };

  struct Pool {
    SpinLock mutex;
    std::vector<Stream *> all ABSL_GUARDED_BY(mutex);
    /// Roughly the oldest first. One that the driver is asked about leaves for
    /// that time.
    std::deque<Released> released ABSL_GUARDED_BY(mutex);
    uint64_t releaseCount ABSL_GUARDED_BY(mutex) = restLength;
    size_t shareCursor ABSL_GUARDED_BY(mutex) = 0;
  };

  static constexpr int mostUrgent = -5;

  /// Stands in for a priority, to give `acquire` a pool of its own.
  static constexpr int unshared = 1;

  Pool &poolOf(const Device &device, int priority) {
    return pools[priority - mostUrgent].of(device);
  }
  static bool isIdle(Stream &stream);
  static Stream *reuse(Pool &pool);
  static Stream *share(Pool &pool);
  Stream &create(Device &device, int priority);

  StreamTable &table;
  std::array<PerDevice<Pool>, 1 + unshared - mostUrgent> pools;
};

/// A stream for the runtime's own work, for the length of a call.
class BorrowedStream {
public:
  BorrowedStream(StreamPool &pool, Device &device)
      : stream(pool.acquire(device)), pool(pool) {}
  BorrowedStream(const BorrowedStream &) = delete;
  ~BorrowedStream() { pool.release(stream); }

  Stream &stream;

private:
  StreamPool &pool;
};

} // namespace mgpu

#endif
