#include "Backend/Cpu/Parts.h"

#include <algorithm>
#include <sys/mman.h>

namespace mgpu::backend::cpu {
namespace {

/// Threads share a copy or a fill in parts of this size.
constexpr size_t partBytes = 256 * size_t{1024};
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
Task inParts(size_t bytes, Work work) {
  return {.partCount = (bytes + partBytes - 1) / partBytes,
          .run = [bytes, work = std::move(work)](Parts &parts) {
            for (uint64_t begin = 0, end = 0; parts.claim(begin, end);)
              work(begin * partBytes,
                   std::min(end * partBytes, bytes) - begin * partBytes);
          }};
}

template <typename Element>
Task fillTask(const Fill &fill) {
  return inParts(fill.count * sizeof(Element), [fill](size_t at, size_t bytes) {
    std::fill_n(static_cast<Element *>(pointerTo(fill.destination + at)),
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
    std::lock_guard lock(host.mutex);
    return Host::totalBytes() - host.allocatedBytes;
  }

  /// Kernels can reach all host memory anyway.
  void pin(Range range) override {
    if (!isWhollyReadable(range))
      refuse("it is not mapped host memory");
  }

  void unpin(Range) override { context.synchronizeDevice(); }

  void copy(const Copy &copy, Stream stream) override {
    auto *to = static_cast<char *>(pointerTo(copy.destination));
    const auto *from = static_cast<const char *>(pointerTo(copy.source));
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
    context.submit(stream, inParts(copy.bytes, [to, from, snapshot](
                                                   size_t at, size_t bytes) {
                     std::memmove(to + at, from + at, bytes);
                   }));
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
    context.submit(stream, fill.elementBytes == 1   ? fillTask<uint8_t>(fill)
                           : fill.elementBytes == 2 ? fillTask<uint16_t>(fill)
                                                    : fillTask<uint32_t>(fill));
  }

  /// There is nowhere else for the pages to be.
  void prefetch(Range, Side, Stream) override {}

private:
  Context &context;
  Host &host;
};

} // namespace

Address Host::map(size_t bytes, MemoryKind kind, int device, int file) {
  std::lock_guard lock(mutex);
  // The system would promise more than it has, and kill the process later.
  void *pages =
      bytes > totalBytes() - allocatedBytes
          ? MAP_FAILED
          : mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                 file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, file, 0);
  if (pages == MAP_FAILED)
    fail(Failure::OutOfMemory, "out of host memory");
  Range range{addressOf(pages), addressOf(pages) + bytes};
  allocations[range.end] = {kind, device, range};
  allocatedBytes += bytes;
  return range.begin;
}

void Host::unmap(Address address) {
  std::lock_guard lock(mutex);
  auto found = allocations.upper_bound(address);
  munmap(pointerTo(address), found->second.allocation.size());
  allocatedBytes -= found->second.allocation.size();
  allocations.erase(found);
}

std::unique_ptr<Memory> makeMemory(Context &context) {
  return std::make_unique<CpuMemory>(context);
}

} // namespace mgpu::backend::cpu
