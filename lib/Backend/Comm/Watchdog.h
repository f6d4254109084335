// Tells when a collective on a GPU has run for too long, counting from its
// start on the device. Thread safe.
//
// A running collective has a note in pinned memory, whose age one thread
// counts. In a graph, the stream writes and erases that note, so any replay is
// watched. Each write takes the device 2 microseconds, so other work lies
// between two events, and a second thread writes the note. The first thread
// never calls the driver, which may block behind the stuck work.

#ifndef MGPU_BACKEND_COMM_WATCHDOG_H
#define MGPU_BACKEND_COMM_WATCHDOG_H

#include "Backend/Comm/Carrier.h"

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
  struct State;

  std::shared_ptr<State> state;
  /// Where the device finds the notes.
  Address notes = 0;
  size_t captureCount = 0;
};

} // namespace mgpu::backend

#endif
