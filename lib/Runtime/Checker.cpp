#include "Runtime/Checker.h"

#include <algorithm>

namespace mgpu {

/// A finding that is this long names no further damage.
static constexpr size_t longestFinding = 400;

backend::Stream Checker::streamOf(Device &device) {
  backend::Stream &stream = streams.of(device);
  if (!stream)
    stream = device.queues().createStream(/*priority=*/0);
  return stream;
}

void Checker::fill(const Heap::Segment &segment, Range range, uint8_t value) {
  Device &device = devices.get(segment.pool->device);
  backend::RelaxedRules relaxed(device.graphs());
  device.memory().fill({range.begin, value, /*elementBytes=*/1, range.size()},
                       streamOf(device));
  device.queues().synchronize(streamOf(device));
}

/// The first byte that differs. It is repaired with all the others.
std::optional<Address> Checker::findDamage(const Heap::Segment &segment,
                                           Range range, uint8_t expected) {
  Device &device = devices.get(segment.pool->device);
  backend::RelaxedRules relaxed(device.graphs());
  std::string bytes;
  for (Address at = range.begin; at < range.end; at += bytes.size()) {
    bytes.resize(std::min(range.end - at, 4 * mebibyte));
    device.memory().copy({addressOf(bytes.data()), at, bytes.size(),
                          backend::MemoryKind::Pageable, segment.pool->kind()},
                         streamOf(device));
    if (size_t wrong = bytes.find_first_not_of(char(expected));
        wrong != bytes.npos) {
      fill(segment, range, expected);
      return at + wrong;
    }
  }
  return std::nullopt;
}

void Checker::inspect(const Watched &watched, Finding &finding) {
  const Heap::Segment &segment = watched.segment;
  Range block = segment.block();
  auto look = [&](Range range, uint8_t expected, const char *where) {
    std::optional<Address> at = findDamage(segment, range, expected);
    if (!at || finding.ends_with("more"))
      return;
    finding += finding.empty() ? "" : ", and ";
    finding +=
        finding.size() >= longestFinding
            ? "more"
            : concat("a write at offset ", int64_t(*at - block.begin), ", ",
                     where, watched.isFreed ? " the freed " : " the ",
                     segment.pool->name(), " block of ", block.size(),
                     " bytes at ", formatAddress(block.begin));
  };
  look({block.end, segment.range.end}, guard, "past the end of");
  look({segment.range.begin, block.begin}, guard, "before the start of");
  if (watched.isFreed)
    look(block, poison, "inside");
}

MGPU_ASIDE void Checker::adopt(const Heap::Segment &block) {
  std::lock_guard lock(mutex);
  Range inner = block.block();
  fill(block, inner, poison);
  if (block.pool->guardBytes == 0)
    return;
  fill(block, {block.range.begin, inner.begin}, guard);
  fill(block, {inner.end, block.range.end}, guard);
  blocks[block.range.end] = {block};
}

void Checker::retire(const Heap::Segment &block, Finding &finding) {
  std::lock_guard lock(mutex);
  Watched &watched = blocks.at(block.range.end);
  resting.push_back(block.range.end);
  restingBytes += block.range.size();
  inspect(watched, finding);
  fill(block, block.block(), poison);
  watched.isFreed = true;
}

std::optional<Address> Checker::evict(bool takesAll, Finding &finding) {
  std::lock_guard lock(mutex);
  if (resting.empty())
    return std::nullopt;
  auto oldest = blocks.find(resting.front());
  Heap::Segment segment = oldest->second.segment;
  size_t laterBytes = restingBytes - segment.range.size();
  if (!takesAll && resting.size() <= restingBlocksLimit &&
      laterBytes <= restingBytesLimit)
    return std::nullopt;
  inspect(oldest->second, finding);
  blocks.erase(oldest);
  resting.pop_front();
  restingBytes = laterBytes;
  return segment.block().begin;
}

Checker::Finding Checker::inspect(std::span<const Address> addresses) {
  std::lock_guard lock(mutex);
  std::set<Address> seen;
  Finding finding;
  for (Address address : addresses)
    if (auto next = blocks.upper_bound(address);
        next != blocks.end() && next->second.segment.range.begin <= address &&
        seen.insert(next->first).second)
      inspect(next->second, finding);
  return finding;
}

Checker::Finding Checker::inspectAll() {
  std::lock_guard lock(mutex);
  Finding finding;
  for (const auto &[end, watched] : blocks)
    inspect(watched, finding);
  return finding;
}

} // namespace mgpu
