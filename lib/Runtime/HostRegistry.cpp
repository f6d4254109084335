#include "Runtime/HostRegistry.h"

namespace mgpu {

std::vector<HostRegistry::Pin> HostRegistry::pinsIn(Range range) const {
  std::vector<Pin> found;
  for (auto at = pins.upper_bound(range.begin);
       at != pins.end() && at->second.range.begin < range.end; ++at)
    found.push_back(at->second);
  return found;
}

HostRegistry::Run HostRegistry::firstRun(const Hold &, Address begin,
                                         size_t bytes) const {
  auto next = pins.upper_bound(begin);
  if (next == pins.end())
    return {bytes, /*pinned=*/false};
  Range pin = next->second.range;
  bool pinned = pin.begin <= begin;
  return {std::min(bytes, (pinned ? pin.end : pin.begin) - begin), pinned};
}

bool HostRegistry::wouldCapturePin(Device &device, Address to,
                                   Address from) const {
  auto isPinned = [&](Address address) {
    return firstRun(Hold(), address, /*bytes=*/1).pinned;
  };
  return device.memory().capturesPins() && (isPinned(to) || isPinned(from));
}

/// Memory that the driver allocated, or that someone else pinned.
bool HostRegistry::isAccessibleAlready(Range range) {
  auto isAccessible = [&](Address address) {
    return devices.platform().describe(address).kind !=
           backend::MemoryKind::Pageable;
  };
  return pinsIn(range).empty() && isAccessible(range.begin) &&
         isAccessible(range.end - 1);
}

void HostRegistry::pin(const Pin &pin) {
  pin.device->memory().pin(pin.range);
  pins.emplace(pin.range.end, pin);
}

/// Unpins `old`, then pins `added` and the parts `kept`. On failure, it pins
/// again what it can of `old`.
void HostRegistry::replace(const std::vector<Pin> &old,
                           const std::vector<Pin> &kept,
                           std::optional<Pin> added) {
  if (!old.empty())
    scheduler.drain();
  auto unpin = [&](const Pin &pin) {
    pin.device->memory().unpin(pin.range);
    pins.erase(pin.range.end);
  };
  try {
    std::ranges::for_each(old, unpin);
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
      attempt([&] {
        std::ranges::for_each(pinsIn(lost.range), unpin);
        pin(lost);
      });
    }
    throw;
  }
}

void HostRegistry::add(Address begin, size_t bytes) {
  // The code would go on to read results that no kernel has written.
  if (scopes.capture())
    refuse("a graph is being captured, which cannot hold a registration; "
           "register the memory before the capture");
  if (bytes != 0)
    requireNonNull(pointerTo(begin), "the memory to register");
  if (bytes > INTPTR_MAX || begin > INTPTR_MAX)
    refuse("cannot register ", bytes, " bytes at ", formatAddress(begin),
           ": they do not fit in the address space");
  Range range{begin, begin + bytes};
  Device *device = range.empty() ? nullptr : &devices.any();

  std::lock_guard lock(mutex);
  if (device && !isAccessibleAlready(range)) {
    // Memory is often freed without being unregistered, and its address comes
    // back on new pages. The driver keeps the old page for as long as any pin
    // touches it, so neighbours are pinned afresh too.
    std::vector<Pin> old = pinsIn(
        {roundDown(range.begin, pageSize()), roundUp(range.end, pageSize())});
    std::vector<Pin> kept;
    for (auto [was, owner] : old)
      for (Range part : {Range{was.begin, std::min(was.end, range.begin)},
                         Range{std::max(was.begin, range.end), was.end}})
        if (!part.empty())
          kept.push_back({part, owner});
    naming([&] { replace(old, kept, Pin{range, device}); },
           [&] {
             return concat("cannot register ", formatBytes(bytes), " at ",
                           formatAddress(begin));
           });
  }

  coverage.add(range, 1);
  auto &here = registrations[begin];
  if (here.empty() || here.back().bytes != bytes)
    here.push_back({bytes, /*count=*/0});
  ++here.back().count;
  inUse = true;
}

void HostRegistry::remove(Address begin, std::optional<size_t> bytes) {
  if (scopes.capture())
    refuse("a graph is being captured, whose replays may need the memory at ",
           formatAddress(begin), "; unregister it after the last of them");
  scheduler.drain();

  std::lock_guard lock(mutex);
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
  coverage.add(range, -1);
  std::vector<Pin> old;
  std::vector<Pin> kept;
  for (const Pin &pin : pinsIn(range)) {
    std::vector<Range> parts = coverage.covered(pin.range);
    if (parts == std::vector{pin.range})
      continue;
    old.push_back(pin);
    for (Range part : parts)
      kept.push_back({part, pin.device});
  }
  try {
    replace(old, kept, /*added=*/std::nullopt);
  } catch (const Error &) {
    coverage.add(range, 1);
    throw;
  }

  if (--ended->count == 0)
    here.erase(ended);
  if (here.empty())
    registrations.erase(found);
  inUse = !registrations.empty();
}

} // namespace mgpu
