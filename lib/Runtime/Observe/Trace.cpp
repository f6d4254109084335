#include "Runtime/Observe/Trace.h"

#include "Runtime/Observe/Tracer.h"

#include <list>

namespace mgpu::trace {

void start(const Settings &settings, Devices &devices) {
  if (isOn() || (settings.trace.empty() && !settings.marksRanges))
    return;
  // Keeps a parent's tracer reachable, or it would pass for a leak.
  static auto *all = new std::list<Tracer>;
  activeTracer = &all->emplace_back(settings, devices);
}

void attach(Device &device) {
  if (Tracer *tracer = activeTracer)
    tracer->attach(device);
}

void stopClocks() {
  if (Tracer *tracer = activeTracer)
    tracer->stopClocks();
}

void finish(const std::string &leaks) {
  if (Tracer *tracer = activeTracer)
    tracer->finish(leaks);
}

void noteLoaded(std::string_view image, const backend::Module &module) {
  if (Tracer *tracer = activeTracer)
    tracer->noteLoaded(image, module);
}

bool timesEachOperation() {
  Tracer *tracer = activeTracer;
  return tracer && tracer->usesEvents;
}

void time(Device &device, backend::Stream stream, const char *name,
          size_t bytes, absl::FunctionRef<void()> issue) {
  attach(device);
  if (!timesEachOperation() || device.queues().isCapturing(stream))
    return issue();
  activeTracer.load()->events.time(device, stream, name, bytes, issue);
}

void add(const MemorySample &sample) {
  if (Tracer *tracer = activeTracer)
    tracer->add(sample);
}

void Span::begin(HostSpan::Kind kind, const char *name) {
  if (tracer->marksRanges)
    backend::pushRange(name);
  span = {.kind = kind, .name = name, .start = steadyNanoseconds()};
}

void Span::end() noexcept {
  span.end = steadyNanoseconds();
  tracer->add(span);
  if (tracer->marksRanges)
    backend::popRange();
}

} // namespace mgpu::trace
