#include "View.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <ranges>

namespace mgpu::test {

static Numbers countUp(size_t count) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

View View::dense(const Numbers &sizes, Numbers order) {
  if (order.empty())
    order = countUp(sizes.size());
  View view{0, sizes, sizes};
  for (int64_t stride = 1; int64_t i : std::views::reverse(order)) {
    view.strides[i] = stride;
    stride *= sizes[i];
  }
  return view;
}

View View::random(Random &random, const Numbers &sizes, bool mayBroadcast) {
  Numbers order = countUp(sizes.size());
  if (random.oneIn(2))
    std::ranges::shuffle(order, random);
  View view{random.pick({0, 0, 1, 3, 16}), sizes, sizes};
  for (int64_t stride = 1; int64_t i : std::views::reverse(order)) {
    if (mayBroadcast && random.oneIn(8)) {
      view.strides[i] = 0;
      continue;
    }
    stride *= random.oneIn(8) ? 2 : 1;
    view.strides[i] = random.oneIn(6) ? -stride : stride;
    if (view.strides[i] < 0)
      view.offset += (sizes[i] - 1) * stride;
    stride = stride * sizes[i] + random.pick({0, 0, 0, 1, 4});
  }
  return view;
}

Numbers View::offsets() const {
  Numbers all = {offset};
  for (size_t i = 0; i < sizes.size(); ++i) {
    Numbers longer;
    longer.reserve(all.size() * sizes[i]);
    for (int64_t start : all)
      for (int64_t step = 0; step < sizes[i]; ++step)
        longer.push_back(start + step * strides[i]);
    all = std::move(longer);
  }
  return all;
}

int64_t View::end() const {
  int64_t highest = offset;
  for (size_t i = 0; i < sizes.size(); ++i)
    highest += std::max<int64_t>((sizes[i] - 1) * strides[i], 0);
  return highest + 1;
}

std::ostream &operator<<(std::ostream &out, const View &view) {
  return out << "sizes " << testing::PrintToString(view.sizes) << ", strides "
             << testing::PrintToString(view.strides) << ", offset "
             << view.offset;
}

Numbers randomSizes(Random &random, int64_t rank, int64_t most) {
  Numbers sizes;
  for (int64_t left = rank; left != 0; --left) {
    auto fair = std::lround(std::pow(most, 1.0 / left));
    int64_t size = random.oneIn(3) ? int64_t{1} << random.upTo(std::log2(fair))
                                   : 1 + random.upTo(2 * fair - 1);
    sizes.push_back(size);
    most = std::max<int64_t>(most / size, 1);
  }
  std::ranges::shuffle(sizes, random);
  return sizes;
}

void Descriptors::add(const void *base, const View &view) {
  auto address = reinterpret_cast<int64_t>(base);
  words.insert(words.end(), {address, address, view.offset});
  words.insert(words.end(), view.sizes.begin(), view.sizes.end());
  words.insert(words.end(), view.strides.begin(), view.strides.end());
}

} // namespace mgpu::test
