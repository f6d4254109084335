#include "Runtime/Graphs/WorkerQueue.h"

#include "Support/Undo.h"

namespace mgpu {

void WorkerQueue::heed(ScopeQueue *scope, CaptureWatch *capture) {
  Lock lock(mutex);
  if (scope)
    scopes.insert(scope);
  if (capture)
    captures.insert(capture);
}

void WorkerQueue::forget(ScopeQueue *scope, CaptureWatch *capture) {
  Lock lock(mutex);
  scopes.erase(scope);
  captures.erase(capture);
}

void WorkerQueue::admit(const void *handle) {
  Lock lock(mutex);
  for (CaptureWatch *capture : captures)
    capture->admitWorker(handle);
}

void WorkerQueue::noteMade(const void *handle) {
  Lock lock(mutex);
  for (CaptureWatch *capture : captures)
    capture->noteMadeByWorker(handle);
}

Stream &WorkerQueue::resolve(void *handle, Device *home) {
  admit(handle);
  return outer.resolve(handle, home);
}

Stream &WorkerQueue::createStream(int priority) {
  admit(/*handle=*/nullptr);
  Stream &stream = outer.createStream(priority);
  Undo giveBack([&] { outer.destroy(stream); });
  noteMade(stream.handle);
  Lock lock(mutex);
  for (ScopeQueue *scope : scopes)
    scope->addHelper(stream);
  return stream;
}

void WorkerQueue::submit(Stream &stream, const Operation &operation) {
  if (const auto *wait = operation.as<Operation::WaitForEvent>())
    admit(wait->event.handle);
  operation.forEachAddress([&](Address address) {
    if (std::optional<backend::PointerInfo> block = allocator.find(address))
      admit(pointerTo(block->allocation.begin));
  });
  outer.submit(stream, operation);
  if (const auto *record = operation.as<Operation::Record>())
    noteMade(record->event.handle);
}

void WorkerQueue::synchronize(const Event &event) {
  admit(event.handle);
  outer.synchronize(event);
}

} // namespace mgpu
