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
  Streams(Devices &devices, Scheduler &scheduler, BadIndices &badIndices)
      : devices(devices), scheduler(scheduler), badIndices(badIndices),
        pool(scheduler) {}

  Target resolve(void *stream) {
    Lane *lane = pool.find(stream);
    if (!lane)
      return resolveForeign(stream);
    pool.touch(*lane);
    return *lane;
  }

  /// A null stream is that of the thread's device, unless the memory that is
  /// read and written is all elsewhere.
  Target resolve(void *stream, std::optional<int> read,
                 std::optional<int> written);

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
  void synchronize(const std::vector<Device *> &chosen);
  void record(void *event, void *stream);
  void wait(void *stream, void *event);
  double secondsBetween(void *start, void *end);

  void push(void *stream);
  void pop();

  /// Calls `use` with a stream of the runtime's own.
  template <typename Use>
  void borrow(Device &device, Use use) {
    auto giveBack = [this](Lane *lane) { pool.release(*lane); };
    std::unique_ptr<Lane, decltype(giveBack)> lane(&pool.acquire(device),
                                                   giveBack);
    use(Target(*lane));
  }

private:
  Target resolveForeign(void *stream);
  void *createAmongScopes(int priority);
  bool isKnownStream(void *handle);
  void record(backend::Event event, const Target &target);
  void wait(const Target &target, backend::Event event);
  void wait(const Target &target, const Target &source);
  void synchronizeDevices();

  Devices &devices;
  Scheduler &scheduler;
  BadIndices &badIndices;
  Scopes scopes;
  StreamPool pool;
  EventPool events;
};

} // namespace mgpu

#endif
