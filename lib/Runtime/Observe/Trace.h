// All that the rest of the runtime knows of tracing. Thread safe; every call
// does nothing unless the process is being traced, and only `start` and
// `attach` fail.

#ifndef MGPU_RUNTIME_OBSERVE_TRACE_H
#define MGPU_RUNTIME_OBSERVE_TRACE_H

#include "Runtime/Core/Devices.h"
#include "Runtime/Observe/Sink.h"

#include <absl/functional/function_ref.h>

namespace mgpu::trace {

class Tracer;

/// Never destroyed. A forked child drops it, since its locks and its file are
/// the parent's.
inline std::atomic<Tracer *> activeTracer = nullptr;

inline bool isOn() { return activeTracer != nullptr; }

/// Begins a trace if the settings ask for one, and none has begun.
void start(const Settings &settings, Devices &devices);
/// Starts the device's clock, if that is not done yet.
void attach(Device &device);
/// Takes the last device times, while the driver is still there.
void stopClocks();
/// Only the first call counts, and nothing is traced after it.
void finish(const std::string &leaks);

void noteLoaded(std::string_view image, const backend::Module &module);

/// True if each piece of work must be issued by itself, through `time`.
bool timesEachOperation();

/// Calls `issue`, which queues work on the stream. `bytes` is 0 for a kernel.
void time(Device &device, backend::Stream stream, const char *name,
          size_t bytes, absl::FunctionRef<void()> issue);

/// Quick enough for a caller that holds a spin lock.
void add(const MemorySample &sample);

/// Covers its own lifetime on the host.
class Span {
public:
  /// With no name, it records nothing.
  Span(HostSpan::Kind kind, const char *name)
      : tracer(name ? activeTracer.load() : nullptr) {
    if (tracer)
      begin(kind, name);
  }
  Span(const Span &) = delete;
  ~Span() {
    if (tracer)
      end();
  }

private:
  void begin(HostSpan::Kind kind, const char *name);
  void end() noexcept;

  Tracer *const tracer;
  HostSpan span{};
};

/// Covers a wait for a device.
struct Waiting : Span {
  Waiting() : Span(HostSpan::Wait, "wait") {}
};

} // namespace mgpu::trace

#endif
