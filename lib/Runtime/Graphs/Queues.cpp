#include "Runtime/Graphs/Queues.h"

#include "Support/Undo.h"
#include <absl/cleanup/cleanup.h>

namespace mgpu {

/// What a thread has opened with a push or with mgpuGraphBegin.
struct Queues::Scope {
  Scope(Stream &stream, bool isPush) : stream(stream), isPush(isPush) {}

  Queue &queue() { return pushed ? static_cast<Queue &>(*pushed) : *capture; }

  Stream &stream;
  const bool isPush;
  Scope *const outer = innermost;
  int outerDevice = 0;
  Batch outerBatch{};

  /// The capture that its work goes to, which may be an outer scope's.
  CaptureQueue *capture = outer ? outer->capture : nullptr;
  std::unique_ptr<ScopeQueue> pushed;

  /// These are for the scope that opened the capture.
  std::shared_ptr<Graph> graph;
  std::optional<backend::RelaxedRules> rules;
  std::unique_ptr<CaptureQueue> ownCapture;
};

thread_local Queues::Scope *Queues::innermost = nullptr;

static backend::Graphs &graphsOf(Device &device) {
  if (!device.graphs())
    fail(Failure::Unavailable, describe(device), " has no graphs");
  return *device.graphs();
}

Queues::Queues(const Settings &settings, DirectQueue &direct,
               const CaptureQueue::Context &context, Graphs &graphs)
    : settings(settings), context(context), graphs(graphs),
      deferred(settings.defersWaits
                   ? std::make_shared<BatchQueue>(direct, batchContext,
                                                  context.visibility)
                   : nullptr),
      usual(deferred ? static_cast<Queue &>(*deferred) : direct),
      workers(usual, context.allocator) {
  if (deferred)
    context.streams.holders.add(deferred);
}

void Queues::beginBatch() {
  // A capture has no waits to drop, and MGPU_CHECK waits for each kernel.
  if (batch.depth++ != 0 || settings.checks ||
      (innermost && innermost->capture))
    return;
  auto queue =
      std::make_shared<BatchQueue>(current(), batchContext, /*judge=*/nullptr,
                                   innermost ? &innermost->stream : nullptr);
  context.streams.holders.add(queue);
  batch.queue = queue.get();
}

void Queues::endBatch(bool mayLeaveToScope) {
  if (batch.depth == 0)
    refuse("this thread has begun no batch",
           innermost ? " since it pushed a stream or began a capture" : "");
  if (--batch.depth != 0 || !batch.queue)
    return;
  BatchQueue &queue = *std::exchange(batch.queue, nullptr);
  absl::Cleanup remove = [&] { context.streams.holders.remove(queue); };
  queue.end(mayLeaveToScope);
}

void Queues::trim() {
  context.streams.holders.trim();
  replayer.trim();
}

void Queues::prepareForExit() {
  context.streams.holders.flush();
  if (deferred)
    deferred->prepareForExit();
}

Queue &Queues::currentAmongScopes() {
  if (innermost)
    return innermost->queue();
  return isAsyncWorker() ? static_cast<Queue &>(workers) : usual;
}

void Queues::countScope(const Scope &scope, int change) {
  Lock lock(mutex);
  DeviceSet scoped = context.streams.devices.scopedDevices;
  for (const Scope *one : std::array<const Scope *, 2>{&scope, scope.outer}) {
    if (!one)
      continue;
    const Device &device = one->stream.device;
    const int count = threadCounts.of(device) +=
        one == &scope ? change : -change;
    scoped = count != 0 ? scoped | bitOf(device) : scoped & ~bitOf(device);
  }
  context.streams.devices.scopedDevices = scoped;
  scopeCount += change;
  if (scope.isPush)
    scope.stream.pushCount += change;
}

/// The work of a scope does not pass through the batch around it. A failure
/// shows at that batch's end.
void Queues::settleBatch() {
  if (!batch.queue)
    return;
  batch.queue->flush();
  attempt([] { batch.queue->settle(); });
}

void Queues::enter(std::unique_ptr<Scope> scope) {
  scope->outerBatch = std::exchange(batch, {});
  scope->outerDevice =
      Devices::exchangeCurrent(scope->stream.device.info.ordinal);
  workers.heed(scope->capture ? nullptr : scope->pushed.get(),
               scope->ownCapture ? &scope->ownCapture->watch : nullptr);
  countScope(*scope, 1);
  innermost = scope.release();
}

std::unique_ptr<Queues::Scope> Queues::leave(bool isOwnCapture) {
  if (!innermost || (isOwnCapture && !innermost->capture))
    refuse(isOwnCapture ? "this thread has begun no capture"
                        : "this thread has pushed no stream");
  if (innermost->isPush == isOwnCapture)
    refuse(isOwnCapture ? "mgpuStreamPop" : "mgpuGraphEnd", " must come first");
  if (batch.depth != 0)
    refuse("mgpuBatchEnd must come first");
  batch = innermost->outerBatch;
  std::unique_ptr<Scope> scope(std::exchange(innermost, innermost->outer));
  countScope(*scope, -1);
  workers.forget(scope->pushed.get(),
                 scope->ownCapture ? &scope->ownCapture->watch : nullptr);
  Devices::exchangeCurrent(scope->outerDevice);
  return scope;
}

/// The caller takes the capture off the count once it has ended.
void Queues::openCapture(Scope &scope, bool isOwn) {
  Device &device = scope.stream.device;
  scope.graph = std::make_shared<Graph>(device);
  scope.ownCapture = std::make_unique<CaptureQueue>(
      usual, context, *scope.graph, scope.stream, isOwn);
  scope.capture = scope.ownCapture.get();
  scope.rules.emplace(&graphsOf(device));
  std::lock_guard noDeviceWait(context.streams.captureLock);
  if (isOwn)
    graphsOf(device).beginCapture(scope.stream.handle);
  else
    graphsOf(device).tieToCapture(
        scope.stream.handle,
        [](void *tied) { static_cast<Graph *>(tied)->isGone = true; },
        scope.graph.get());
  ++context.streams.captureCount;
}

/// Null is the default stream of the caller's own context.
Stream &Queues::resolvePushed(void *handle) {
  Devices &devices = context.streams.devices;
  if (innermost && innermost->capture)
    return current().resolve(handle);
  Stream *known = context.streams.table.find(handle);
  if (handle &&
      ((known && known->isOwn) || context.streams.events.find(handle) ||
       devices.platform().deviceOf(static_cast<backend::Stream>(handle))))
    return usual.resolve(handle, /*home=*/nullptr);
  std::optional<int> ordinal =
      withContext([&] { return devices.platform().callersDevice(); },
                  [] { return "cannot use the default stream"; });
  return usual.resolve(handle, ordinal ? &devices.get(*ordinal) : nullptr);
}

void Queues::push(void *handle) {
  settleBatch();
  Stream &stream = resolvePushed(handle);
  stream.wasPushed = true;
  auto scope = std::make_unique<Scope>(stream, /*isPush=*/true);
  // A push that failed would unbalance the pops. The work reports a fault.
  bool joinsCapture = false;
  attempt([&] { joinsCapture = !scope->capture && stream.isCapturing(); });
  if (!scope->capture)
    graphs.collect(joinsCapture ? nullptr : &stream);
  if (joinsCapture)
    openCapture(*scope, /*isOwn=*/false);
  else
    scope->pushed = std::make_unique<ScopeQueue>(
        scope->capture ? static_cast<Queue &>(*scope->capture) : usual,
        context.streams, stream);
  enter(std::move(scope));
}

void Queues::pop() {
  std::unique_ptr<Scope> scope = leave(/*isOwnCapture=*/false);
  if (scope->pushed)
    return scope->pushed->close();
  graphs.addForeign(scope->graph, scope->stream);
  // Its owner replays it, behind nothing that mgpu has ordered.
  usual.settle();
  scope->capture->watch.requireUnspoiled();
}

void Queues::beginCapture() {
  if (innermost && innermost->capture)
    refuse("this thread is capturing already");
  settleBatch();
  graphs.collect();
  Device &device = context.streams.devices.current();
  graphsOf(device);
  auto scope = std::make_unique<Scope>(context.streams.pool.acquire(device),
                                       /*isPush=*/false);
  openCapture(*scope, /*isOwn=*/true);
  enter(std::move(scope));
}

void *Queues::endCapture() {
  std::unique_ptr<Scope> scope = leave(/*isOwnCapture=*/true);
  Graph &graph = *scope->graph;
  backend::Graphs &driver = graphsOf(graph.device);
  Undo discard([&] {
    --context.streams.captureCount;
    cleanUp([&] {
      // The blocks that were freed inside may be in use from before.
      usual.finish(bitOf(graph.device));
      graphs.release(graph);
    });
  });
  {
    Undo endAnyway(
        [&] { attempt([&] { driver.endCapture(scope->stream.handle); }); });
    scope->capture->join();
    scope->capture->watch.requireUnspoiled();
  }
  graph.setExecutable(driver.endCapture(scope->stream.handle));
  void *handle = graphs.add(scope->graph);
  --context.streams.captureCount;
  return handle;
}

void Queues::spoilCapture(const std::string &cause) {
  if (innermost && innermost->capture)
    innermost->capture->watch.spoil(cause);
}

} // namespace mgpu
