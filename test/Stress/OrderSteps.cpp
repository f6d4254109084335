// Streams, events, devices, callbacks, scopes and graphs.

#include "Stress/Steps.h"

#include <mutex>
#include <utility>

namespace mgpu::test {

static void changeStream(Worker &worker) {
  worker.dawdle();
  worker.moveTo(worker.device);
}

static void changeDevice(Worker &worker) {
  worker.dawdle();
  worker.moveTo(worker.random.upTo(worker.setting.devices - 1));
}

/// Leaves streams behind an event, as MLIR does, until mgpu shares them.
static void hoardStreams(Worker &worker) {
  Buffer &buffer = worker.pick(Worker::Local);
  std::vector<MgpuStream> held;
  while (held.size() < 300) {
    MgpuStream next = CALL(mgpuStreamCreate)();
    MgpuEvent event = CALL(mgpuEventCreate)();
    CALL(mgpuEventRecord)(event, worker.stream);
    CALL(mgpuStreamWaitEvent)(next, event);
    CALL(mgpuEventDestroy)(event);
    held.push_back(std::exchange(worker.stream, next));
    queueFill(worker, buffer)();
  }
  for (MgpuStream stream : held)
    CALL(mgpuStreamDestroy)(stream);
}

static void timeWork(Worker &worker) {
  Buffer &buffer = worker.pick(Worker::Local);
  MgpuEvent start = CALL(mgpuEventCreateTimed)();
  MgpuEvent end = CALL(mgpuEventCreateTimed)();
  CALL(mgpuEventRecord)(start, worker.stream);
  queueFill(worker, buffer)();
  CALL(mgpuEventRecord)(end, worker.stream);
  worker.moveBehind([&] {
    require(CALL(mgpuEventElapsedSeconds)(start, end) >= 0,
            "time goes forward");
  });
  CALL(mgpuEventDestroy)(start);
  CALL(mgpuEventDestroy)(end);
}

/// A buffer on its way to another worker, with the work that it must wait for.
static struct Parcel {
  std::list<Buffer> buffer;
  MgpuEvent ready = nullptr;
} mailbox;

static void swapParcel(Worker &worker, Parcel parcel) {
  static std::mutex mutex;
  {
    std::lock_guard lock(mutex);
    std::swap(parcel, mailbox);
  }
  if (!parcel.ready)
    return;
  CALL(mgpuStreamWaitEvent)(worker.stream, parcel.ready);
  CALL(mgpuEventDestroy)(parcel.ready);
  worker.buffers.splice(worker.buffers.end(), parcel.buffer);
}

static void passBuffer(Worker &worker) {
  Buffer &buffer = worker.pick(Worker::Local);
  worker.dawdle();
  queueFill(worker, buffer)();
  MgpuEvent ready = CALL(mgpuEventCreate)();
  CALL(mgpuEventRecord)(ready, worker.stream);
  swapParcel(worker, {worker.giveUp(buffer), ready});
}

static std::atomic<int> openCallbacks = 0;

/// The callback verifies the buffer and frees it.
static void leaveToCallback(Worker &worker) {
  Buffer &buffer = worker.pick(Worker::Local);
  worker.dawdle();
  queueFill(worker, buffer)();
  openCallbacks.fetch_add(1, std::memory_order_relaxed);
  CALL(mgpuStreamAddCallback)(
      [](void *given) {
        auto *left = static_cast<std::list<Buffer> *>(given);
        const Buffer &own = left->front();
        own.compare(own.isOnHost() ? own.data : own.download(nullptr).data());
        delete left;
        openCallbacks.fetch_sub(1, std::memory_order_relaxed);
      },
      new std::list<Buffer>(worker.giveUp(buffer)), worker.stream);
}

void collectLeftovers(Worker &worker) {
  swapParcel(worker, {});
  CALL(mgpuDeviceSynchronizeAll)();
  require(openCallbacks == 0, "a wait for the devices covers their callbacks");
}

/// Any work that a graph can hold, if the buffers are not pageable.
static Effect queueAny(Worker &worker, Buffer &first, Buffer &second) {
  auto [to, from] = worker.random.oneIn(2) ? std::pair(&first, &second)
                                           : std::pair(&second, &first);
  if (worker.random.oneIn(2))
    return queueKernel(worker, *to, *from);
  return worker.random.oneIn(2) || (to->isOnHost() && from->isOnHost())
             ? queueFill(worker, *to)
             : queueCopy(worker, *to, *from);
}

static Effect copyThroughTemporary(Worker &worker, const Buffer &from,
                                   Buffer &to) {
  size_t size = std::min(from.size(), to.size()) / 2;
  void *temporary = CALL(mgpuMemAlloc)(size, worker.stream, /*hostShared=*/0);
  CALL(mgpuMemcpy)(temporary, from.data, size, worker.stream);
  CALL(mgpuMemcpy)(to.data, temporary, size, worker.stream);
  CALL(mgpuMemFree)(temporary, worker.stream);
  return [=, &from, &to] { from.model.copy(to.model.data(), size); };
}

/// Inside, new streams and null need nothing to order them.
static void workInScope(Worker &worker) {
  worker.leaveNullStream();
  Buffer &first = worker.pick(Worker::ForKernels);
  Buffer &second = worker.pick(Worker::ForKernels, &first);
  MgpuStream pushed = worker.stream;
  int depth = worker.random.pick({1, 2});
  for (int i = 0; i < depth; ++i)
    CALL(mgpuStreamPush)(pushed);
  for (int i = 0; i < 4; ++i) {
    worker.stream = worker.random.oneIn(2) ? CALL(mgpuStreamCreate)() : nullptr;
    queueAny(worker, first, second)();
    // This free does not wait, so the block must not go to others too early.
    if (worker.random.oneIn(2))
      copyThroughTemporary(worker, first, second)();
    CALL(mgpuStreamDestroy)(worker.stream);
  }
  for (int i = 0; i < depth; ++i)
    CALL(mgpuStreamPop)();
  worker.stream = pushed;
}

/// Queues what compiled code would: each piece of work on a stream of its own,
/// and a copy through a temporary.
static std::vector<Effect> queueProgram(Worker &worker, Buffer &first,
                                        Buffer &second) {
  std::vector<Effect> effects;
  MgpuStream outer = worker.stream;
  for (int64_t left = 1 + worker.random.upTo(4); left != 0; --left) {
    worker.stream = CALL(mgpuStreamCreate)();
    effects.push_back(queueAny(worker, first, second));
    CALL(mgpuStreamSynchronize)(worker.stream);
    CALL(mgpuStreamDestroy)(worker.stream);
  }
  worker.stream = outer;
  effects.push_back(copyThroughTemporary(worker, first, second));
  return effects;
}

static void replayGraph(Worker &worker) {
  if (worker.setting.isHip)
    return;
  Buffer &first = worker.pick(Worker::ForKernels);
  Buffer &second = worker.pick(Worker::ForKernels, &first);
  CALL(mgpuGraphRefuseAsync)();
  CALL(mgpuGraphBegin)();
  uint64_t earlier = shortages;
  std::vector<Effect> effects = queueProgram(worker, first, second);
  MgpuGraph graph = nullptr;
  auto end = [&] { graph = CALL(mgpuGraphEnd)(); };
  // A failure spoils the capture, even if the call succeeded later.
  if (shortages != earlier)
    return requireError(MGPU_ERROR_INVALID_ARGUMENT, end);
  if (!findsMemory(end))
    return;
  for (int64_t left = worker.random.upTo(3); left != 0; --left) {
    // Registering the same bytes again pins them afresh.
    if (first.kind == Buffer::Registered && worker.random.oneIn(2)) {
      CALL(mgpuMemHostRegister)(first.data, first.size());
      CALL(mgpuMemHostUnregister)(first.data);
    }
    CALL(mgpuGraphLaunch)(graph, worker.stream);
    for (const Effect &effect : effects)
      effect();
    if (worker.random.oneIn(2))
      changeStream(worker);
  }
  worker.moveBehind([&] { CALL(mgpuGraphDestroy)(graph); });
}

/// Repeats one program, so that it is replayed beside the other threads' work.
static void workInBatch(Worker &worker) {
  Buffer &first = worker.pick(Worker::ForKernels);
  Buffer &second = worker.pick(Worker::ForKernels, &first);
  // The program's own streams are behind nothing.
  CALL(mgpuStreamSynchronize)(worker.stream);
  const Random start = worker.random;
  for (int64_t left = worker.random.upTo(6); left != 0; --left) {
    worker.random = start;
    CALL(mgpuBatchBegin)();
    for (const Effect &effect : queueProgram(worker, first, second))
      effect();
    left % 2 == 0 ? CALL(mgpuBatchEnd)() : CALL(mgpuBatchEndAsync)();
  }
}

Steps orderSteps() {
  return {{"stream", 10, changeStream},    {"device", 1, changeDevice},
          {"hoard", 0.0625, hoardStreams}, {"time", 0.5, timeWork},
          {"pass", 2, passBuffer},         {"callback", 1, leaveToCallback},
          {"scope", 1, workInScope},       {"graph", 1, replayGraph},
          {"batch", 1, workInBatch}};
}

} // namespace mgpu::test
