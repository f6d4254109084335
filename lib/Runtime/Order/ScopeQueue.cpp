#include "Runtime/Order/ScopeQueue.h"

#include "Support/Undo.h"

namespace mgpu {

Stream &ScopeQueue::resolve(void *handle, Device *home) {
  if (handle)
    return handle == pushed.handle ? pushed : outer.resolve(handle, home);
  Device &device = home ? *home : streams.devices.current();
  for (auto [other, standIn] : standIns)
    if (other != &device)
      outer.submit(pushed, {Operation::WaitForStream{*standIn}});
  if (&device == &pushed.device)
    return pushed;
  // A capture refuses another device.
  outer.resolve(/*handle=*/nullptr, &device);
  auto standIn = standIns.find(&device);
  if (standIn == standIns.end())
    standIn = standIns.emplace(&device, &streams.pool.acquire(device)).first;
  addHelper(*standIn->second);
  return *standIn->second;
}

Stream &ScopeQueue::createStream(int priority) {
  if (&streams.devices.current() == &pushed.device)
    return pushed;
  Stream &helper = outer.createStream(priority);
  Undo giveBack([&] { outer.destroy(helper); });
  addHelper(helper);
  return helper;
}

Fences ScopeQueue::barrier(const Barrier &barrier) {
  if (pushed.isCapturing()) {
    Barrier onPushed = barrier;
    onPushed.stream = pushed.handle;
    return outer.barrier(onPushed);
  }
  if (barrier.block == 0)
    return {};
  // A stream that the call names may be one of the host's.
  if (barrier.stream && barrier.stream != pushed.handle)
    if (Stream *named = streams.table.find(barrier.stream);
        !named || !named->isOwn)
      return outer.barrier(barrier);
  return fenceAll();
}

Fences ScopeQueue::fenceAll() {
  Fences fences;
  for (Stream *busy : streams.table.unfinished())
    if (busy != &pushed && busy->isOwn && !busy->isCapturing())
      fences.push_back(outer.fence(*busy));
  fences.push_back(outer.fence(pushed));
  return fences;
}

void ScopeQueue::addHelper(Stream &helper) {
  outer.submit(helper, {Operation::WaitForStream{pushed}});
  Lock lock(mutex);
  helpers.insert(&helper);
}

void ScopeQueue::close() {
  for (auto [device, standIn] : standIns)
    streams.pool.release(*standIn);
  Lock lock(mutex);
  std::set<Stream *> all = std::move(helpers);
  lock.unlock();
  // One that has been destroyed may by now serve a capture.
  for (Stream *helper : all)
    if (!helper->isCapturing())
      outer.submit(pushed, {Operation::WaitForStream{*helper}});
}

} // namespace mgpu
