#include "Backend/Cpu/Device.h"

#include <absl/cleanup/cleanup.h>
#include <algorithm>
#include <sys/mman.h>
#include <utility>

namespace mgpu::backend::cpu {
namespace {

/// Threads share a copy or a fill in chunks of this size.
constexpr size_t chunkBytes = 256 * size_t{1024};
/// A longer upload waits for its stream rather than being set aside.
constexpr size_t longestSnapshot = 4 * mebibyte;
/// So does any upload while this much is set aside.
constexpr size_t snapshotBudget = 64 * mebibyte;

/// The source of an upload that is still to run.
struct Snapshot {
  Snapshot(const char *from, size_t size) : bytes(from, size) { total += size; }
  Snapshot(const Snapshot &) = delete;
  ~Snapshot() { total -= bytes.size(); }

  static inline std::atomic<size_t> total = 0;
  const std::string bytes;
};

/// A task that calls `work` with the offset and size of each piece of `bytes`.
template <typename Work>
Task inChunks(size_t bytes, Work work) {
  return {.chunkCount = (bytes + chunkBytes - 1) / chunkBytes,
          .run = [bytes, work = std::move(work)](Chunks &chunks) {
            for (uint64_t begin = 0, end = 0; chunks.claim(begin, end);)
              work(begin * chunkBytes,
                   std::min(end * chunkBytes, bytes) - begin * chunkBytes);
          }};
}

template <typename Element>
Task fillTask(const Fill &fill) {
  return inChunks(fill.count * sizeof(Element),
                  [fill](size_t at, size_t bytes) {
                    std::fill_n(elementsAt<Element>(fill.destination + at),
                                bytes / sizeof(Element), fill.value);
                  });
}

bool isWhollyReadable(Range range) {
  Address page = range.begin - range.begin % pageSize();
#ifdef MADV_POPULATE_READ
  // One call for all pages, which older systems refuse.
  if (madvise(pointerTo(page), range.end - page, MADV_POPULATE_READ) == 0)
    return true;
#endif
  while (page < range.end && isReadable(page))
    page += pageSize();
  return page >= range.end;
}

class CpuMemory final : public Memory {
public:
  explicit CpuMemory(Context &context) : context(context), host(context.host) {}

  Address allocate(size_t bytes, MemoryKind kind) override {
    return host.map(bytes, kind, context.ordinal);
  }

  void free(Address address, MemoryKind) override {
    context.synchronizeDevice();
    host.unmap(address);
  }

  size_t freeBytes() override {
    Lock lock(host.mutex);
    return hostMemoryBytes() - host.allocatedBytes;
  }

  Access pin(Range range) override {
    if (!isWhollyReadable(range))
      refuse("it is not mapped host memory");
    if (host.sanitizer) {
      Region region{Region::Registered, range, /*name=*/"", placeOfCaller()};
      region.addShadow(/*isUnwritten=*/false);
      host.sanitizer->add(std::move(region));
    }
    const bool isFixed = isReadOnly(range.begin) || isReadOnly(range.end - 1);
    Lock lock(host.mutex);
    host.pins[range.end] = range;
    return isFixed ? Access::ReadOnly : Access::ReadWrite;
  }

  void unpin(Range range) override {
    const absl::Cleanup forget = [&] {
      if (host.sanitizer)
        host.sanitizer->remove(range);
      Lock lock(host.mutex);
      host.pins.erase(range.end);
    };
    context.synchronizeDevice();
  }

  void copy(const Copy &copy, Stream stream) override {
    auto *to = elementsAt<char>(copy.destination);
    const auto *from = elementsAt<char>(copy.source);
    bool waits = copy.destinationKind == MemoryKind::Pageable ||
                 (isOnHost(copy.destinationKind) && isOnHost(copy.sourceKind));
    std::shared_ptr<Snapshot> snapshot;
    if (copy.sourceKind == MemoryKind::Pageable && !waits) {
      waits = copy.bytes > longestSnapshot || Snapshot::total >= snapshotBudget;
      if (!waits) {
        snapshot = std::make_shared<Snapshot>(from, copy.bytes);
        from = snapshot->bytes.data();
      }
    }
    context.submit(stream,
                   inChunks(copy.bytes,
                            [to, from, snapshot](size_t at, size_t bytes) {
                              std::memmove(to + at, from + at, bytes);
                            }),
                   [&] {
                     Footprint footprint("a copy");
                     footprint.work.isUpload =
                         copy.sourceKind == MemoryKind::Pageable;
                     footprint.writes = {
                         {copy.destination, copy.destination + copy.bytes}};
                     footprint.source = copy.source;
                     return footprint;
                   });
    if (waits)
      context.synchronize(stream);
  }

  void enablePeer(Memory &) override {}

  void copyAcross(const Copy &across, Memory &, Memory &,
                  Stream stream) override {
    copy(across, stream);
  }

  bool prefersPinned() const override { return false; }

  void fill(const Fill &fill, Stream stream) override {
    context.submit(stream,
                   fill.elementBytes == 1   ? fillTask<uint8_t>(fill)
                   : fill.elementBytes == 2 ? fillTask<uint16_t>(fill)
                                            : fillTask<uint32_t>(fill),
                   [&] {
                     Footprint footprint("a fill");
                     footprint.writes = {
                         {fill.destination,
                          fill.destination + fill.count * fill.elementBytes}};
                     return footprint;
                   });
  }

  /// There is nowhere else for the pages to be.
  void prefetch(Range, Side, Stream) override {}

private:
  Context &context;
  Host &host;
};

} // namespace

std::unique_ptr<Memory> makeMemory(Context &context) {
  return std::make_unique<CpuMemory>(context);
}

} // namespace mgpu::backend::cpu
