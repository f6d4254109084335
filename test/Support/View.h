// Strided views for tests: seeded random ones, and their descriptors.

#ifndef MGPU_TEST_SUPPORT_VIEW_H
#define MGPU_TEST_SUPPORT_VIEW_H

#include "mgpu/Types.h"

#include <ostream>
#include <random>
#include <vector>

namespace mgpu::test {

using Numbers = std::vector<int64_t>;

struct Random : std::mt19937_64 {
  using std::mt19937_64::mt19937_64;

  int64_t upTo(int64_t most) { return (*this)() % (most + 1); }
  bool oneIn(int64_t count) { return upTo(count - 1) == 0; }
  template <typename T>
  T pick(std::initializer_list<T> values) {
    return values.begin()[upTo(values.size() - 1)];
  }
};

/// Counts elements, as a descriptor does.
struct View {
  /// Row major, or with its dimensions in that order, outermost first.
  static View dense(const Numbers &sizes, Numbers order = {});
  /// In any order, padded, stepped and reversed; broadcast too if it may be.
  static View random(Random &random, const Numbers &sizes, bool mayBroadcast);

  int64_t rank() const { return sizes.size(); }
  /// Of each element, in row-major order.
  Numbers offsets() const;
  /// One past its highest element.
  int64_t end() const;

  int64_t offset = 0;
  Numbers sizes, strides;
};

std::ostream &operator<<(std::ostream &out, const View &view);

/// A shape of that rank, with up to about `most` elements.
Numbers randomSizes(Random &random, int64_t rank, int64_t most);

/// One descriptor, or an array of them.
class Descriptors {
public:
  Descriptors() = default;
  Descriptors(const void *base, const View &view) { add(base, view); }

  void add(const void *base, const View &view);
  operator const MgpuMemRef *() const {
    return reinterpret_cast<const MgpuMemRef *>(words.data());
  }

private:
  Numbers words;
};

} // namespace mgpu::test

#endif
