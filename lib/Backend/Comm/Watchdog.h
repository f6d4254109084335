// Tells when a collective on a GPU has run for too long. Its stream writes a
// note to pinned memory before it, and erases that after it. So the time counts
// from its start, and the replays of any graph are watched too. Thread safe.

#ifndef MGPU_BACKEND_COMM_WATCHDOG_H
#define MGPU_BACKEND_COMM_WATCHDOG_H

#include "Backend/Comm/Carrier.h"
#include "Support/Mutex.h"

namespace mgpu::backend {

class Watchdog {
public:
  struct Hooks {
    /// Why the library has given up, if it has.
    std::function<std::string()> problem;
    /// Makes its kernels and calls end. It follows Setup::onFailure.
    std::function<void()> abort;
  };

  /// The hooks run on a thread of the watchdog's, and only while it lives.
  Watchdog(const Carrier::Setup &setup, Hooks hooks);
  Watchdog(const Watchdog &) = delete;
  ~Watchdog();

  /// Watches the call, and the work that it gives the stream. One at a time.
  void watch(const Collective &named, bool isGroup, Stream stream,
             absl::FunctionRef<void()> issue);

  /// The process is exiting, and all the notes may go with the driver.
  static void stopAll();

private:
  /// A note's place is used again after this many others. The first is the
  /// host's, since the library may block it while it connects to a peer.
  static constexpr size_t placeCount = 512;

  struct State {
    /// False once there is no more to do.
    bool tick();

    const Carrier::Setup setup;
    const Hooks hooks;
    uint64_t *notes;
    std::array<int64_t, placeCount> ticks{};
    const char *awaited = nullptr;
    Mutex mutex;
    bool isStopped ABSL_GUARDED_BY(mutex) = false;
  };

  std::shared_ptr<State> state;
  /// Where the device finds the notes.
  Address notes = 0;
  size_t turn = 0;
};

} // namespace mgpu::backend

#endif
