// Host functions that run behind a stream's work. The driver's own would stall
// the stream and could not call it, so a thread of ours polls a fence for each.
// Thread safe.

#ifndef MGPU_RUNTIME_OPS_CALLBACKS_H
#define MGPU_RUNTIME_OPS_CALLBACKS_H

#include "Runtime/Ops/Reporter.h"
#include "mgpu/Stream.h"

#include <condition_variable>

namespace mgpu {

class Callbacks {
public:
  Callbacks(Resources &resources, Reporter &reporter)
      : resources(resources), reporter(reporter) {}

  void add(MgpuCallback function, void *userData, void *stream);
  /// Waits for those that the devices have now, and gives whether that ended
  /// any. A callback itself does not wait.
  bool finish(DeviceSet devices, Deadline deadline = Deadline::max());
  /// Starts no more.
  void stop();

private:
  struct Entry {
    uint64_t number;
    MgpuCallback function;
    void *userData;
    Fence fence;
  };

  [[noreturn]] void serve();
  bool runIfReady(const Stream &stream, const Entry &entry);

  Resources &resources;
  Reporter &reporter;
  std::atomic<bool> isStopped = false;

  Mutex mutex;
  std::condition_variable_any changed;
  /// None is empty. An entry stays until it has run.
  std::map<const Stream *, std::deque<Entry>> pending ABSL_GUARDED_BY(mutex);
  uint64_t addedCount ABSL_GUARDED_BY(mutex) = 0;
  bool isStarted ABSL_GUARDED_BY(mutex) = false;
};

} // namespace mgpu

#endif
