#include "Backend/Cpu/Arena.h"

#include "Support/Error.h"

#include <bit>
#include <sys/mman.h>
#include <vector>

namespace mgpu::backend::cpu {

static void *reserve(Address at, size_t bytes) {
  return mmap(pointerTo(at), bytes, PROT_NONE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE |
                  (at ? MAP_FIXED : 0),
              /*fd=*/-1, /*offset=*/0);
}

Arena &Arena::get() {
  static auto *only = new Arena;
  return *only;
}

Arena::Arena() {
  void *first = MAP_FAILED;
  for (span = wantedSpan(); (first = reserve(0, 2 * span)) == MAP_FAILED;
       span = roundDown(span / 2, pageSize()))
    if (span == 0)
      fail(Failure::OutOfMemory,
           "there is no address space for the CPU device");
  aliasBegin = addressOf(first) + span;
  const size_t margin =
      span > 3 * widestMargin ? widestMargin : roundUp(span / 16, pageSize());
  holes[aliasBegin - margin] = addressOf(first) + margin;
}

Range Arena::take(size_t bytes) {
  for (Address from : {cursor, Address{0}}) {
    for (auto hole = holes.upper_bound(from); hole != holes.end(); ++hole) {
      const auto [end, begin] = *hole;
      const Address first = std::max(begin, from);
      if (end - first < bytes)
        continue;
      hole->second = cursor = first + bytes;
      if (cursor == end)
        holes.erase(hole);
      if (first != begin)
        holes[first] = begin;
      return {first, cursor};
    }
  }
  fail(Failure::OutOfMemory, "out of host memory");
}

void Arena::giveBack(Range extent) {
  reserve(extent.begin, extent.size());
  if (auto before = holes.extract(extent.begin))
    extent.begin = before.mapped();
  if (auto after = holes.upper_bound(extent.end);
      after != holes.end() && after->second == extent.end)
    extent.end = after->first;
  holes[extent.end] = extent.begin;
}

Address Arena::map(size_t bytes, int file) {
  Lock lock(mutex);
  const Range extent = take(roundUp(bytes, pageSize()) + pageSize());
  const Address pages = extent.begin;
  // All of it, so that neighbours count as one of the system's few mappings.
  const Range mapped = file < 0 ? extent : Range{pages, pages + bytes};
  if (mmap(pointerTo(mapped.begin), mapped.size(), PROT_READ | PROT_WRITE,
           MAP_FIXED | (file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED),
           file, /*offset=*/0) == MAP_FAILED) {
    giveBack(extent);
    fail(Failure::OutOfMemory, "out of host memory");
  }
  extents[pages] = extent;
  return pages;
}

void Arena::unmap(Address pages) {
  Lock lock(mutex);
  giveBack(extents.extract(pages).mapped());
}

namespace {

constexpr size_t largestSpareScratch = 4 * mebibyte;

struct SpareScratch {
  static SpareScratch &get() {
    static auto *only = new SpareScratch;
    return *only;
  }

  SpinLock mutex;
  std::map<size_t, std::vector<Address>> bySize ABSL_GUARDED_BY(mutex);
};

} // namespace

Scratch::Scratch(size_t bytes) {
  if (bytes == 0)
    return;
  bytes = std::bit_ceil(std::max(bytes, pageSize()));
  SpareScratch &spare = SpareScratch::get();
  Lock lock(spare.mutex);
  std::vector<Address> &ready = spare.bySize[bytes];
  if (!ready.empty()) {
    range.begin = ready.back();
    ready.pop_back();
  }
  lock.unlock();
  if (!range.begin && !attempt([&] { range.begin = Arena::get().map(bytes); }))
    throw std::bad_alloc();
  range.end = range.begin + bytes;
}

Scratch::~Scratch() {
  if (range.size() > largestSpareScratch) {
    attempt([&] { Arena::get().unmap(range.begin); });
  } else if (!range.empty()) {
    SpareScratch &spare = SpareScratch::get();
    Lock lock(spare.mutex);
    spare.bySize[range.size()].push_back(range.begin);
  }
}

} // namespace mgpu::backend::cpu
