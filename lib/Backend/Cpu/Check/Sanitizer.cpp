#include "Backend/Cpu/Check/Sanitizer.h"

#include "Backend/Cpu/Arena.h"

namespace mgpu::backend::cpu {

static constexpr size_t rememberedFrees = 4096;

Footprint::Footprint(const char *name)
    : work{name,
           std::make_shared<std::vector<std::string>>(1, placeOfCaller())} {}

void Sanitizer::erase(Range range) {
  for (auto next = regions.upper_bound(range.begin);
       next != regions.end() && next->second->range.begin < range.end;) {
    next = regions.erase(next);
    ++removals;
  }
}

void Sanitizer::add(Region region) {
  Lock lock(mutex);
  erase(region.range);
  const Address end = region.range.end;
  regions[end] = std::make_shared<Region>(std::move(region));
}

void Sanitizer::remove(Range range) {
  Lock lock(mutex);
  erase(range);
}

void Sanitizer::noteNewBlock(Range block, MemoryKind kind) {
  Region region{kind == MemoryKind::Device    ? Region::Device
                : kind == MemoryKind::Managed ? Region::Managed
                                              : Region::Pinned,
                translate(block), /*name=*/"", placeOfCaller()};
  region.addShadow(/*isUnwritten=*/true);
  // The host's writes show only by what they change.
  if (region.isSeenByHost())
    std::fill_n(elementsAt<uint32_t>(block.begin), block.size() / wordBytes,
                Region::unwrittenWord);
  add(std::move(region));
}

void Sanitizer::noteFree(Range block) {
  block = translate(block);
  Lock lock(mutex);
  auto found = regions.upper_bound(block.begin);
  if (found == regions.end() || found->second->isFreed ||
      !block.contains(found->second->range))
    return;
  const Region &live = *found->second;
  found->second =
      std::make_shared<Region>(Region{.kind = live.kind,
                                      .range = live.range,
                                      .place = live.place,
                                      .placeOfFree = placeOfCaller(),
                                      .isFreed = true});
  ++removals;
  freed.push_back(found->first);
  if (freed.size() <= rememberedFrees)
    return;
  if (found = regions.find(freed.front());
      found != regions.end() && found->second->isFreed)
    regions.erase(found);
  freed.pop_front();
}

std::shared_ptr<const Region> Sanitizer::find(Address address, bool orEnd) {
  Lock lock(mutex);
  for (Address inside : {address, address - orEnd})
    if (auto next = regions.upper_bound(inside);
        next != regions.end() && next->second->range.begin <= inside)
      return next->second;
  return nullptr;
}

bool Sanitizer::meets(Range range) {
  Lock lock(mutex);
  auto next = regions.upper_bound(range.begin);
  return next != regions.end() && next->second->range.begin < range.end;
}

void Sanitizer::noteNewStream(Stream stream) {
  streams.forget(*reinterpret_cast<TaskQueue *>(stream));
}

void Sanitizer::exempt(Stream stream) {
  Lock lock(mutex);
  exempted.insert(reinterpret_cast<TaskQueue *>(stream));
}

bool Sanitizer::isExempt(const TaskQueue &stream) {
  Lock lock(mutex);
  return exempted.contains(&stream);
}

void Sanitizer::await(const StreamClock &clock) {
  if (streams.await(clock))
    releases.clear();
}

} // namespace mgpu::backend::cpu
