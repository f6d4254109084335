#include "Runtime/Memory/HostView.h"

#include <algorithm>
#include <cstring>

namespace mgpu {

void HostView::repeat(size_t count, int64_t stride) {
  if (repeats.empty() && stride == int64_t(runBytes))
    runBytes *= count;
  else if (!repeats.empty() &&
           stride == repeats.back().stride * int64_t(repeats.back().count))
    repeats.back().count *= count;
  else
    repeats.push_back({count, stride});
}

size_t HostView::bytes() const {
  size_t product = runBytes * std::max<size_t>(rows.size(), 1);
  for (Repeat repeat : repeats)
    product *= repeat.count;
  return product;
}

static void copyRuns(Address to, int64_t toStride, Address from,
                     int64_t fromStride, size_t runBytes, size_t count) {
  // With a constant size, a short run is one instruction.
  auto copyAll = [&](auto size) {
    for (; count != 0; --count, to += toStride, from += fromStride)
      std::memcpy(pointerTo(to), pointerTo(from), size);
  };
  switch (runBytes) {
  case 1:
    return copyAll(std::integral_constant<size_t, 1>());
  case 2:
    return copyAll(std::integral_constant<size_t, 2>());
  case 4:
    return copyAll(std::integral_constant<size_t, 4>());
  case 8:
    return copyAll(std::integral_constant<size_t, 8>());
  default:
    return copyAll(runBytes);
  }
}

template <bool IsPacking>
void HostView::move(Address dense, size_t offset, size_t size) const {
  Repeat line = repeats.empty() ? Repeat{1, 0} : repeats[0];
  while (size != 0) {
    size_t within = offset % runBytes;
    size_t rest = offset / runBytes;
    size_t leftInLine = line.count - rest % line.count;
    Address address = first + within;
    for (auto [count, stride] : repeats) {
      address += int64_t(rest % count) * stride;
      rest /= count;
    }
    if (!rows.empty())
      address += rows[rest];

    size_t length = std::min(runBytes - within, size);
    size_t runs = length < runBytes ? 1 : std::min(leftInLine, size / runBytes);
    if constexpr (IsPacking)
      copyRuns(dense, length, address, line.stride, length, runs);
    else
      copyRuns(address, line.stride, dense, length, length, runs);
    dense += length * runs;
    offset += length * runs;
    size -= length * runs;
  }
}

void HostView::pack(void *dense, size_t offset, size_t size) const {
  move</*IsPacking=*/true>(addressOf(dense), offset, size);
}

void HostView::unpack(const void *dense, size_t offset, size_t size) const {
  move</*IsPacking=*/false>(addressOf(dense), offset, size);
}

} // namespace mgpu
