#include "Runtime/Memory/Guards.h"

#include <algorithm>

namespace mgpu {

/// A finding that is this long names no further damage.
static constexpr size_t longestFinding = 400;

backend::Stream Guards::streamOf(Device &device) {
  backend::Stream &stream = streams.of(device);
  if (stream)
    return stream;
  stream = device.queues().createStream(/*priority=*/0);
  if (backend::Checker *checker = device.checker())
    checker->exempt(stream);
  return stream;
}

void Guards::fill(const Block &block, Range range, uint8_t value) {
  Device &device = *block.device;
  backend::RelaxedRules relaxed(device.graphs());
  device.memory().fill({range.begin, value, /*elementBytes=*/1, range.size()},
                       streamOf(device));
  device.queues().synchronize(streamOf(device));
}

/// The first byte that differs. It is repaired with all the others.
std::optional<Address> Guards::findDamage(const Block &block, Range range,
                                          uint8_t expected) {
  Device &device = *block.device;
  backend::RelaxedRules relaxed(device.graphs());
  std::string bytes;
  for (Address at = range.begin; at < range.end; at += bytes.size()) {
    bytes.resize(std::min(range.end - at, 4 * mebibyte));
    device.memory().copy({addressOf(bytes.data()), at, bytes.size(),
                          backend::MemoryKind::Pageable, block.memoryKind()},
                         streamOf(device));
    if (size_t wrong = bytes.find_first_not_of(char(expected));
        wrong != bytes.npos) {
      fill(block, range, expected);
      return at + wrong;
    }
  }
  return std::nullopt;
}

void Guards::inspect(const Watched &watched, Finding &finding) {
  const Block &block = watched.block;
  Range inner = block.range();
  for (auto [range, expected, where] :
       {std::tuple(Range{inner.end, block.allocation.end}, guard,
                   "past the end of"),
        {Range{block.allocation.begin, inner.begin}, guard,
         "before the start of"},
        {watched.isFreed ? inner : Range{}, poison, "inside"}}) {
    std::optional<Address> at = findDamage(block, range, expected);
    if (!at || finding.ends_with("more"))
      continue;
    finding += finding.empty() ? "" : ", and ";
    finding +=
        finding.size() >= longestFinding
            ? "more"
            : concat("a write at offset ", int64_t(*at - inner.begin), ", ",
                     where, watched.isFreed ? " the freed " : " the ",
                     nameOf(block.kind), " block of ", inner.size(),
                     " bytes at ", formatAddress(inner.begin));
  }
}

void Guards::adopt(const Block &block) {
  Lock lock(mutex);
  Range inner = block.range();
  fill(block, inner, poison);
  if (backend::Checker *checker = block.device->checker())
    checker->noteNewBlock(inner, block.memoryKind());
  if (block.guardBytes == 0)
    return;
  fill(block, {block.allocation.begin, inner.begin}, guard);
  fill(block, {inner.end, block.allocation.end}, guard);
  blocks[block.allocation.end] = {block};
}

void Guards::retire(const Block &block, Finding &finding) {
  Lock lock(mutex);
  Watched &watched = blocks.at(block.allocation.end);
  resting.push_back(block.allocation.end);
  restingBytes += block.allocation.size();
  inspect(watched, finding);
  fill(block, block.range(), poison);
  watched.isFreed = true;
  if (backend::Checker *checker = block.device->checker())
    checker->noteFree(block.range());
}

std::optional<Address> Guards::evict(bool takesAll, Finding &finding) {
  Lock lock(mutex);
  if (resting.empty())
    return std::nullopt;
  auto oldest = blocks.find(resting.front());
  Range allocation = oldest->second.block.allocation;
  size_t laterBytes = restingBytes - allocation.size();
  if (!takesAll && resting.size() <= restingBlocksLimit &&
      laterBytes <= restingBytesLimit)
    return std::nullopt;
  inspect(oldest->second, finding);
  blocks.erase(oldest);
  resting.pop_front();
  restingBytes = laterBytes;
  return allocation.begin;
}

Guards::Finding Guards::inspect(std::span<const Address> addresses) {
  Lock lock(mutex);
  std::set<Address> seen;
  Finding finding;
  for (Address address : addresses)
    if (auto next = blocks.upper_bound(address);
        next != blocks.end() &&
        next->second.block.allocation.begin <= address &&
        seen.insert(next->first).second)
      inspect(next->second, finding);
  return finding;
}

Guards::Finding Guards::inspectAll() {
  Lock lock(mutex);
  Finding finding;
  for (const auto &[end, watched] : blocks)
    inspect(watched, finding);
  return finding;
}

} // namespace mgpu
