// Copies, fills, registration, export, trims and queries.

#include "Stress/Steps.h"

#include <cstring>
#include <thread>
#include <unistd.h>

namespace mgpu::test {

Effect queueFill(Worker &worker, Buffer &buffer) {
  int64_t width = worker.random.pick({1, 2, 4});
  Part part(worker.random, buffer.size() / width);
  uint32_t value = worker.random();
  char *at = buffer.data + part.start * width;
  if (width == 1)
    CALL(mgpuMemset8)(at, value, part.length, worker.stream);
  else if (width == 2)
    CALL(mgpuMemset16)(at, value, part.length, worker.stream);
  else
    CALL(mgpuMemset32)(at, value, part.length, worker.stream);
  return [=, &buffer] {
    Bytes pattern(reinterpret_cast<const char *>(&value), width);
    while (std::ssize(pattern) < part.length * width)
      pattern += pattern;
    pattern.copy(&buffer.model[part.start * width], part.length * width);
  };
}

Effect queueCopy(Worker &worker, Buffer &to, const Buffer &from) {
  Part part(worker.random, std::min(to.size(), from.size()));
  int64_t source = worker.random.upTo(from.size() - part.length);
  CALL(mgpuMemcpy)(to.data + part.start, from.data + source, part.length,
                   worker.stream);
  return [=, &to, &from] {
    from.model.copy(&to.model[part.start], part.length, source);
  };
}

static void fillPart(Worker &worker) {
  queueFill(worker, worker.pick(Worker::Local))();
}

static void copyPart(Worker &worker) {
  Buffer &to = worker.pick(Worker::Any);
  queueCopy(worker, to, worker.pick(Worker::Any, &to))();
}

static void verifyOne(Worker &worker) {
  worker.verify(worker.pick(Worker::Any));
}

/// Large enough for the pinned chunks, and for managed memory of its own.
static void copyMuch(Worker &worker) {
  size_t size = (2 << 20) + worker.random.upTo(3 << 20);
  Buffer &buffer = worker.make(worker.anyKind(), worker.noise(size));
  queueFill(worker, buffer)();
  worker.retire(/*kept=*/0);
}

/// Registers ranges that repeat, overlap and share pages, and works across
/// their edges.
static void registerParts(Worker &worker) {
  if (!worker.mayBeVisible)
    return;
  Buffer &other = worker.pick(Worker::Local);
  Buffer &host =
      worker.make(worker.random.pick({Buffer::Pageable, Buffer::Registered}),
                  worker.noise(1024 + worker.random.upTo(12000)));
  Part bytes(worker.random, host.size()), words(worker.random, host.size() / 8);
  Descriptors strided(host.data, {words.start * 2, {words.length}, {2}});
  CALL(mgpuMemHostRegister)(host.data + bytes.start, bytes.length);
  CALL(mgpuMemHostRegisterMemRef)(1, strided, 4);

  auto *integers = reinterpret_cast<int32_t *>(host.data);
  auto *floats = reinterpret_cast<float *>(host.data);
  for (MgpuMemRef1d seen :
       {CALL(mgpuMemGetDeviceMemRef1dInt32)(integers, integers, words.start * 2,
                                            words.length, 2),
        CALL(mgpuMemGetDeviceMemRef1dFloat)(floats, floats, words.start * 2,
                                            words.length, 2)})
    require(seen.start.aligned == host.data && seen.size == words.length,
            "kernels see registered memory at the host's address");

  worker.dawdle();
  queueCopy(worker, other, host)();
  queueFill(worker, host)();
  queueCopy(worker, host, other)();
  CALL(mgpuMemHostUnregisterMemRef)(1, strided, 4);
  host.compare(host.data);
  CALL(mgpuMemHostUnregister)(host.data + bytes.start);
}

/// The import takes the block's place.
static void exportAndImport(Worker &worker) {
  if (!worker.mayBeVisible || worker.setting.isHip)
    return;
  Buffer &buffer = worker.make(Buffer::Exportable, worker.noise(4000));
  if (buffer.kind != Buffer::Exportable)
    return;
  int descriptor = CALL(mgpuMemExport)(buffer.data);
  void *imported = CALL(mgpuMemImport)(descriptor, buffer.size());
  close(descriptor);
  queueFill(worker, buffer)();
  buffer.release(worker.stream);
  buffer.data = static_cast<char *>(imported);
}

static void askAround(Worker &worker) {
  const Buffer &buffer = worker.pick(Worker::Any);
  const MgpuBlock *block = CALL(mgpuMemFindBlock)(
      buffer.data + worker.random.upTo(buffer.size() - 1));
  constexpr int32_t kinds[] = {MGPU_MEMORY_DEVICE,     -1,
                               MGPU_MEMORY_PINNED,     -1,
                               MGPU_MEMORY_EXPORTABLE, MGPU_MEMORY_HOST_SHARED};
  require((block ? block->kind : -1) == kinds[buffer.kind],
          "a block is found with its kind");
  if (block) {
    require(block->base == buffer.data && block->device == buffer.device &&
                block->sizeBytes == buffer.model.size(),
            "a block is found with its place and size");
    const MgpuMemoryUsage *usage =
        CALL(mgpuMemGetUsage)(buffer.device, block->kind);
    require(usage->inUseBytes >= buffer.model.size() &&
                usage->peakInUseBytes >= usage->inUseBytes,
            "a block counts as in use");
  }
  require(CALL(mgpuGetDeviceInfo)(MGPU_THREAD_DEVICE)->ordinal == worker.device,
          "a thread keeps its device");
  require(CALL(mgpuGetDeviceCount)() >= worker.setting.devices,
          "no device goes away");
}

/// An error must change nothing, on this thread or another.
static void makeMistake(Worker &worker) {
  installHandler();
  const Buffer &buffer = worker.pick(Worker::Plain);
  requireError(MGPU_ERROR_INVALID_ARGUMENT, [&] {
    if (worker.random.oneIn(2))
      CALL(mgpuMemset8)(buffer.data, 0, buffer.size() + 1, worker.stream);
    else
      CALL(mgpuMemFree)(buffer.data + 256, worker.stream);
  });
}

/// Takes all the device's memory that is left, for a moment.
static void hog(Worker &worker) {
  if (!waitForMemory)
    return;
  std::vector<char *> blocks;
  for (size_t size = 64 << 20; size >= 1 << 20;) {
    void *block = nullptr;
    if (findsMemory([&] {
          block = CALL(mgpuMemAlloc)(size, worker.stream, /*hostShared=*/0);
        })) {
      blocks.push_back(static_cast<char *>(block));
      for (char *end : {blocks.back(), blocks.back() + size - 4096})
        CALL(mgpuMemset8)(end, 0xdd, 4096, worker.stream);
    } else {
      size /= 4;
    }
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  for (char *block : blocks)
    CALL(mgpuMemFree)(block, worker.stream);
}

Steps memorySteps() {
  return {{"fill", 8, fillPart},
          {"copy", 12, copyPart},
          {"verify", 6, verifyOne},
          {"large", 0.125, copyMuch},
          {"register", 1, registerParts},
          {"export", 0.5, exportAndImport},
          {"query", 2, askAround},
          {"mistake", 0.5, makeMistake},
          {"trim", 0.125, [](Worker &) { CALL(mgpuMemTrim)(); }},
          {"hog", 0.5, hog}};
}

} // namespace mgpu::test
