// Device memory for a library's own use. A stream keeps getting the same, so
// that it needs no fence and its products can be replayed. Thread safe.

#ifndef MGPU_RUNTIME_MEMORY_WORKSPACES_H
#define MGPU_RUNTIME_MEMORY_WORKSPACES_H

#include "Backend/Dense.h"
#include "Runtime/Order/Stream.h"

#include <list>
#include <thread>

namespace mgpu {

class Workspaces {
public:
  /// A library's share, and as much again for operands that must be repacked.
  static constexpr size_t bytes = 2 * backend::workspaceLimit;

  /// For the work that this thread gives the stream until it lets go. Null if
  /// too many other streams are using theirs.
  std::shared_ptr<const Address> take(Stream &stream);
  /// Gives the driver those whose work is known to have finished.
  void trim();

private:
  static constexpr size_t countLimit = 8;

  struct Entry {
    bool isIdle() const {
      return address.use_count() == 1 && stream->timeline.isFinished();
    }

    std::shared_ptr<const Address> address;
    Stream *stream;
    /// The handle of a thread's default stream stands for one in each.
    std::thread::id thread;
  };

  SpinLock mutex;
  std::list<Entry> entries ABSL_GUARDED_BY(mutex);
};

} // namespace mgpu

#endif
