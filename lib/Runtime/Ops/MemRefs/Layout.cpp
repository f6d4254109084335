#include "Runtime/Ops/MemRefs/Layout.h"

#include <algorithm>

namespace mgpu::memrefs {

static bool continues(const Dimension &inner, const Dimension &outer) {
  for (Role role : {Destination, Source, Indices})
    if (outer.strides[role] != inner.strides[role] * inner.size)
      return false;
  return true;
}

void Layout::simplify() {
  auto outer = dimensions.begin() + 1;
  auto end = std::remove_if(outer, dimensions.end(),
                            [](const Dimension &one) { return one.size == 1; });
  for (auto &[size, strides] : std::ranges::subrange(outer, end)) {
    if ((strides[Destination] ? strides[Destination] : strides[Source]) >= 0)
      continue;
    for (Role role : {Destination, Source, Indices}) {
      first[role] += (size - 1) * strides[role];
      strides[role] = -strides[role];
    }
  }
  // A scatter's indices leave the destination standing, and go outermost.
  std::ranges::sort(outer, end, {}, [](const Dimension &one) {
    return std::pair(uint64_t(one.strides[Destination]) - 1,
                     std::abs(one.strides[Source]));
  });
  auto kept = dimensions.begin();
  for (const Dimension &next : std::ranges::subrange(outer, end)) {
    if (continues(*kept, next))
      kept->size *= next.size;
    else
      *++kept = next;
  }
  dimensions.erase(kept + 1, dimensions.end());
}

int64_t Layout::bytes() const {
  int64_t product = 1;
  for (const Dimension &dimension : dimensions)
    product *= dimension.size;
  return product;
}

static int64_t reachOf(const Dimension &dimension, Role role) {
  return (dimension.size - 1) * std::abs(dimension.strides[role]);
}

int64_t Layout::reach(Role role) const {
  int64_t sum = 0;
  for (const Dimension &dimension : dimensions)
    sum += reachOf(dimension, role);
  return sum;
}

/// Cuts a layout in two along the dimension that `choose` gives, if any.
template <typename Choose>
static void halve(const Layout &layout, const Visit &visit, Choose choose) {
  const Dimension *chosen = choose(layout);
  if (!chosen)
    return visit(layout);
  // A round number keeps elements whole and the second half aligned.
  constexpr int64_t round = 256;
  int64_t half = chosen->size / 2;
  if (half >= round)
    half -= half % round;
  for (auto [start, size] :
       {std::pair<int64_t, int64_t>(0, half), {half, chosen->size - half}}) {
    Layout piece = layout;
    piece.dimensions[chosen - layout.dimensions.data()].size = size;
    for (Role role : {Destination, Source, Indices})
      piece.first[role] += start * chosen->strides[role];
    piece.simplify();
    halve(piece, visit, choose);
  }
}

void splitForKernels(const Layout &layout, const Visit &visit, int64_t limit) {
  halve(layout, visit, [&](const Layout &piece) -> const Dimension * {
    for (Role role : {Destination, Source, Indices})
      if (piece.reach(role) >= limit)
        return std::ranges::max_element(
            piece.dimensions, {},
            [&](const Dimension &one) { return reachOf(one, role); });
    return piece.bytes() > limit ? &piece.dimensions.back() : nullptr;
  });
}

void splitBySize(const Layout &layout, Role role, int64_t limit,
                 const Visit &visit) {
  halve(layout, visit, [&](const Layout &piece) -> const Dimension * {
    if (piece.bytes() <= limit)
      return nullptr;
    const Dimension *widest = &piece.dimensions.back();
    for (const Dimension *one = widest; one != piece.dimensions.data(); --one)
      if (std::abs(one->strides[role]) > std::abs(widest->strides[role]))
        widest = one;
    return widest;
  });
}

} // namespace mgpu::memrefs
