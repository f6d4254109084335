// Stream and event calls on the handles that programs pass, which may be ours
// or another's, and of the wrong kind. Thread safe.

#ifndef MGPU_RUNTIME_STREAMS_H
#define MGPU_RUNTIME_STREAMS_H

#include "Runtime/BadIndices.h"
#include "Runtime/EventPool.h"
#include "Runtime/Scopes.h"
#include "Runtime/StreamPool.h"

namespace mgpu {

class Streams {
public:
  Streams(Devices &devices, Scopes &scopes, Scheduler &scheduler,
          BadIndices &badIndices)
      : devices(devices), scopes(scopes), scheduler(scheduler),
        badIndices(badIndices), pool(scheduler) {}

  Target resolve(void *stream) {
    Lane *lane = pool.find(stream);
    if (!lane || scopes.anyCapture())
      return resolveAside(stream, lane);
    pool.touch(*lane);
    return *lane;
  }

  /// A null stream is that of the thread's device, unless the memory that is
  /// read and written is all elsewhere.
  Target resolve(void *stream, std::optional<int> read,
                 std::optional<int> written);

  /// Null is the default stream of the caller's context.
  Target resolvePushed(void *stream);

  void *createStream(int priority) {
    return scopes.any() ? createAmongScopes(priority)
                        : pool.acquire(devices.current(), priority).handle;
  }
  void *createEvent(bool isTimed) {
    return events.acquire(devices.current(), isTimed);
  }
  /// Takes a stream or an event. Those made elsewhere are left alone.
  void destroy(void *handle);

  /// These three report a bad index of an earlier gather or scatter.
  void synchronizeStream(void *stream);
  void synchronizeEvent(void *event);
  void synchronize(Device &device);
  void record(void *event, void *stream);
  void wait(void *stream, void *event);
  void wait(const Target &target, const Target &source);
  double secondsBetween(void *start, void *end);

  /// Calls `use` with a stream of the runtime's own.
  template <typename Use>
  void borrow(Device &device, Use use) {
    auto giveBack = [this](Lane *lane) { pool.release(*lane); };
    std::unique_ptr<Lane, decltype(giveBack)> lane(&pool.acquire(device),
                                                   giveBack);
    use(Target(*lane));
  }

private:
  Target resolveAside(void *stream, Lane *lane);
  Target nullStreamOf(Device &device);
  bool deferWait(Device &device, backend::Event event);
  void awaitOutsideCapture(void *event);
  void *createAmongScopes(int priority);
  void destroyAside(void *handle);
  bool isKnownStream(void *handle);
  void record(backend::Event event, const Target &target);
  void wait(const Target &target, backend::Event event);
  void synchronizeDevices();

  Devices &devices;
  Scopes &scopes;
  Scheduler &scheduler;
  BadIndices &badIndices;
  StreamPool pool;
  EventPool events;
};

} // namespace mgpu

#endif
