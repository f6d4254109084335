#include "Runtime/Memory/Pins.h"

namespace mgpu {

/// The pages that a range may share with its neighbours.
static std::array<Range, 2> edgePages(Range range) {
  auto pageOf = [](Address address) {
    Address page = roundDown(address, pageSize());
    return Range{page, page + pageSize()};
  };
  return {pageOf(range.begin), pageOf(range.end - 1)};
}

std::vector<Pins::Pin> Pins::pinsIn(Range range) {
  std::vector<Pin> found;
  Lock lock(mutex);
  for (auto at = pins.upper_bound(range.begin);
       at != pins.end() && at->second.range.begin < range.end; ++at)
    found.push_back(at->second);
  return found;
}

Pins::Run Pins::firstRun(Address begin, size_t bytes) {
  if (!any())
    return {bytes};
  Lock lock(mutex);
  auto next = pins.upper_bound(begin);
  if (next == pins.end())
    return {bytes};
  const Pin &pin = next->second;
  if (begin < pin.range.begin)
    return {std::min(bytes, pin.range.begin - begin)};
  return {std::min(bytes, pin.range.end - begin), /*isPinned=*/true,
          pin.isReadOnly};
}

/// Memory that the driver allocated, or that someone else pinned.
bool Pins::isAccessibleAlready(Range range) {
  auto isAccessible = [&](Address address) {
    return devices.platform().describe(address).kind !=
           backend::MemoryKind::Pageable;
  };
  return pinsIn(range).empty() && isAccessible(range.begin) &&
         isAccessible(range.end - 1);
}

bool Pins::isStale(Range page) {
  if (pinsIn(page).empty())
    return false;
  if (std::optional<bool> wasReplaced = marks.wasReplaced(page.begin))
    return *wasReplaced;
  // With no evidence either way, it is worth a new pin but not a wait.
  return queue.finishWithin(allDevices, /*limit=*/{});
}

/// Memory is often freed without being unregistered, and its address comes back
/// on new pages. The driver keeps the old page for as long as any pin touches
/// it. The signs are bytes that are registered again, and a lost mark.
std::vector<Pins::Pin> Pins::stalePins(Range range) {
  auto [first, last] = edgePages(range);
  bool isFirstStale = isStale(first);
  bool isLastStale = first == last ? isFirstStale : isStale(last);
  return pinsIn({isFirstStale ? first.begin : range.begin,
                 isLastStale ? last.end : range.end});
}

/// Takes the lock with the devices idle. A kernel may be waiting for work that
/// the lock keeps out, so it is let go whenever the wait is long.
void Pins::quiesce(std::unique_lock<ReadWriteLock> &noNewWork) {
  for (std::chrono::milliseconds limit(0);;
       limit = std::max(2 * limit, std::chrono::milliseconds(100))) {
    noNewWork.lock();
    if (queue.finishWithin(allDevices, limit))
      return queue.finish(allDevices);
    noNewWork.unlock();
    queue.finish(allDevices);
  }
}

void Pins::pin(Pin pin) {
  using enum backend::Memory::Access;
  backend::Memory::Access access = pin.device->memory().pin(pin.range);
  if (access == None)
    return;
  pin.isReadOnly = access == ReadOnly;
  // A page that another pin touches has that pin's age, and its mark.
  for (Range page : edgePages(pin.range))
    if (pinsIn(page).empty())
      marks.mark(page.begin);
  Lock lock(mutex);
  pins.emplace(pin.range.end, pin);
}

void Pins::unpin(const Pin &pin) {
  pin.device->memory().unpin(pin.range);
  Lock lock(mutex);
  pins.erase(pin.range.end);
  lock.unlock();
  for (Range page : edgePages(pin.range))
    if (pinsIn(page).empty())
      marks.unmark(page.begin);
}

/// Unpins `old`, then pins `added` and the parts `kept`. On failure, it pins
/// again what it can of `old`.
void Pins::replace(const std::vector<Pin> &old, const std::vector<Pin> &kept,
                   std::optional<Pin> added) {
  std::unique_lock noNewWork(repinLock, std::defer_lock);
  // The driver faults on a copy that it takes while the copy's pin ends.
  if (!old.empty())
    quiesce(noNewWork);
  try {
    for (const Pin &gone : old)
      unpin(gone);
    for (const Pin &part : kept) {
      try {
        pin(part);
      } catch (const Error &error) {
        // The program freed that memory without unregistering it.
        if (error.failure != Failure::InvalidArgument)
          throw;
      }
    }
    if (added)
      pin(*added);
  } catch (const Error &) {
    for (const Pin &lost : old) {
      try {
        for (const Pin &part : pinsIn(lost.range))
          unpin(part);
        pin(lost);
      } catch (const Error &) {
        continue;
      }
    }
    throw;
  }
}

void Pins::add(Address begin, size_t bytes) {
  if (bytes != 0)
    requireNonNull(pointerTo(begin), "the memory to register");
  if (bytes > INTPTR_MAX || begin > INTPTR_MAX)
    refuse("cannot register ", bytes, " bytes at ", formatAddress(begin),
           ": they do not fit in the address space");
  Range range{begin, begin + bytes};
  Device *device = range.empty() ? nullptr : &devices.any();
  hasEverAdded = true;
  Lock lock(changeMutex);
  if (device && !isAccessibleAlready(range)) {
    std::vector<Pin> old = stalePins(range), kept;
    for (const Pin &was : old)
      for (Range part :
           {Range{was.range.begin, std::min(was.range.end, range.begin)},
            Range{std::max(was.range.begin, range.end), was.range.end}})
        if (!part.empty())
          kept.push_back({part, was.device});
    withContext(
        [&]() ABSL_NO_THREAD_SAFETY_ANALYSIS {
          replace(old, kept, Pin{range, device});
        },
        [&] {
          return concat("cannot register ", formatBytes(bytes), " at ",
                        formatAddress(begin));
        });
  }
  counts.add(range, 1);
  auto &here = registrations[begin];
  if (here.empty() || here.back().bytes != bytes)
    here.push_back({bytes, /*count=*/0});
  ++here.back().count;
  isAnyRegistered = true;
}

void Pins::remove(Address begin, std::optional<size_t> bytes) {
  queue.finish(allDevices);
  Lock lock(changeMutex);
  auto found = registrations.find(begin);
  if (found == registrations.end()) {
    if (!begin || bytes == 0)
      return;
    refuse("cannot unregister ", formatAddress(begin),
           ": no registered range starts there");
  }
  auto &here = found->second;
  auto same = std::ranges::find(here.rbegin(), here.rend(), bytes,
                                &Registration::bytes);
  if (same == here.rend() && bytes == 0)
    return;
  auto ended = std::prev(same == here.rend() ? here.end() : same.base());
  Range range{begin, begin + ended->bytes};

  counts.add(range, -1);
  std::vector<Pin> old, kept;
  for (const Pin &pin : pinsIn(range)) {
    std::vector<Range> parts = counts.covered(pin.range);
    if (parts == std::vector{pin.range})
      continue;
    old.push_back(pin);
    for (Range part : parts)
      kept.push_back({part, pin.device});
  }
  try {
    replace(old, kept, /*added=*/std::nullopt);
  } catch (const Error &) {
    counts.add(range, 1);
    throw;
  }

  if (--ended->count == 0)
    here.erase(ended);
  if (here.empty())
    registrations.erase(found);
  isAnyRegistered = !registrations.empty();
}

} // namespace mgpu
