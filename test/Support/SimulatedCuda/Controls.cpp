// The driver's side of Simulator.h.

#include "Support/SimulatedCuda/Calls.h"
#include "Support/Simulator.h"

#include <utility>

using namespace mgpu::test;
using namespace mgpu::test::cuda;

/// A misspelt name is a violation, or a test of it would pass for ever.
static const Call *findCall(const char *name) {
  auto found = callTable().byName.find(name);
  if (found != callTable().byName.end())
    return &found->second;
  recordViolation(std::string(name) + " is not simulated");
  return nullptr;
}

static uint64_t calls(const char *name) {
  std::lock_guard lock(state().mutex);
  if (name) {
    const Call *call = findCall(name);
    return call ? call->count : 0;
  }
  uint64_t total = 0;
  for (const auto &entry : callTable().byName)
    total += entry.second.count;
  return total;
}

static void failCall(const char *name, uint64_t nth, int result) {
  std::lock_guard lock(state().mutex);
  callTable().injection = {name ? findCall(name) : nullptr, nth,
                           static_cast<CUresult>(result)};
}

static const char *failedCall() {
  std::lock_guard lock(state().mutex);
  return callTable().injection.hit;
}

static LiveObjects live(int device) {
  std::lock_guard lock(state().mutex);
  auto selected = [&](int owner) {
    return device == allDevices || device == owner;
  };
  auto count = [&](const auto &handles) {
    uint64_t total = 0;
    for (const auto &entry : handles.live)
      total += selected(entry.second->device);
    return total;
  };
  LiveObjects objects{
      .modules = count(state().modules),
      .streams = count(state().streams),
      .events = count(state().events),
      .virtualParts = state().files.size() + state().reservations.size(),
      .graphs = count(state().graphs) + count(state().executables)};
  for (const auto &[handle, function] : state().functions.live)
    objects.modules -=
        selected(function->device) && function->kernel->name == "mgpuReadBack";
  for (const Device &each : state().devices)
    objects.contexts += selected(each.ordinal) && each.retains > 0;
  for (const auto &[begin, region] : state().regions) {
    if (!selected(region.device) || region.isVariable)
      continue;
    bool registered = region.kind == Region::Registered;
    ++(registered ? objects.registrations : objects.allocations);
    (registered ? objects.registeredBytes : objects.allocatedBytes) +=
        region.end - begin;
  }
  return objects;
}

static uint64_t pendingWork() {
  std::lock_guard lock(state().mutex);
  return state().queues.pending();
}

static uint64_t takeViolations() {
  std::lock_guard lock(state().mutex);
  return std::exchange(state().violations, 0);
}

static void reseed(uint64_t seed) {
  std::lock_guard lock(state().mutex);
  state().queues.seed(seed);
}

static uint64_t stagedPeerCopies() {
  std::lock_guard lock(state().mutex);
  return state().stagedPeerCopies;
}

extern "C" [[gnu::visibility("default")]] const Simulator mgpuSimulator = {
    calls,  failCall,     failedCall,      live, pendingWork, takeViolations,
    reseed, deinitialize, stagedPeerCopies};
