// The hook by which host code shows in a trace. Switched off, it costs a load
// and two branches.

#ifndef MGPU_RUNTIME_TRACE_SPAN_H
#define MGPU_RUNTIME_TRACE_SPAN_H

#include "Runtime/Trace/Sink.h"

#include <atomic>

namespace mgpu::trace {

class Tracer;

/// Null unless this process is being traced.
inline std::atomic<Tracer *> activeTracer = nullptr;

/// Covers its own lifetime.
class Span {
public:
  Span(HostSpan::Kind kind, const char *name) : tracer(activeTracer) {
    if (tracer) [[unlikely]]
      begin(kind, name);
  }
  Span(const Span &) = delete;
  ~Span() {
    if (tracer) [[unlikely]]
      end();
  }

private:
  void begin(HostSpan::Kind kind, const char *name);
  void end() noexcept;

  Tracer *const tracer;
  HostSpan span;
};

/// Covers a wait for a device.
struct Waiting : Span {
  Waiting() : Span(HostSpan::Wait, "wait") {}
};

} // namespace mgpu::trace

#endif
