// The memref operations that are timed.

#ifndef MGPU_BENCH_SHAPES_H
#define MGPU_BENCH_SHAPES_H

#include "Benchmark.h"

namespace mgpu::bench {

using Sizes = std::vector<int64_t>;

/// In elements. No stride is negative.
struct View {
  Sizes strides;
  int64_t offset = 0;
};

struct Shape {
  /// A batch has a copy for each row. Indices are a permutation of the rows.
  enum Kind { Copy, Fill, Gather, Scatter, ScatterAdd, Batch };

  /// Of a block that holds the view.
  size_t blockBytes(const View &view) const;
  /// Of all elements.
  size_t bytes() const;

  Kind kind;
  int64_t elementBytes;
  Sizes sizes;
  View destination, source;
};

struct NamedShape {
  std::string name;
  std::string description;
  Shape shape;
  Targets targets;
};

std::vector<NamedShape> listShapes(bool tiny);

} // namespace mgpu::bench

#endif
