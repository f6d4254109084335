#include "Shapes.h"

#include <numeric>

namespace mgpu::bench {

size_t Shape::blockBytes(const View &view) const {
  int64_t last = view.offset;
  for (size_t i = 0; i < sizes.size(); ++i)
    last += (sizes[i] - 1) * view.strides[i];
  return (last + 1) * elementBytes;
}

size_t Shape::bytes() const {
  return std::reduce(sizes.begin(), sizes.end(), elementBytes,
                     std::multiplies());
}

static View dense(const Sizes &sizes) {
  Sizes strides(sizes.size());
  std::exclusive_scan(sizes.rbegin(), sizes.rend(), strides.rbegin(),
                      int64_t{1}, std::multiplies());
  return {strides};
}

static Shape plain(Shape::Kind kind, int64_t elementBytes, const Sizes &sizes) {
  return {kind, elementBytes, sizes, dense(sizes), dense(sizes)};
}

static Shape permuted(int64_t elementBytes, const Sizes &sizes,
                      const std::vector<int> &order) {
  Shape shape{Shape::Copy, elementBytes};
  for (int axis : order) {
    shape.sizes.push_back(sizes[axis]);
    shape.source.strides.push_back(dense(sizes).strides[axis]);
  }
  shape.destination = dense(shape.sizes);
  return shape;
}

static Shape interior(Shape::Kind kind, int64_t side) {
  Shape shape = plain(kind, 8, Sizes(3, side - 2));
  View &view = kind == Shape::Fill ? shape.destination : shape.source;
  view = dense(Sizes(3, side));
  view.offset = side * side + side + 1;
  return shape;
}

static Shape pitched(const Sizes &sizes, int64_t pitch) {
  Shape shape = plain(Shape::Copy, 4, sizes);
  shape.source.strides[0] = pitch;
  return shape;
}

std::vector<NamedShape> listShapes(bool tiny) {
  std::vector<NamedShape> shapes;
  using Make = std::function<Shape(const Sizes &)>;
  auto add = [&](const std::string &name, const std::string &description,
                 const Sizes &round, const Sizes &odd, const Make &make,
                 std::optional<double> leastOfFloor = {}) {
    for (auto [suffix, sizes] : {std::pair("", round), {"-odd", odd}}) {
      std::string text;
      for (int64_t &size : sizes) {
        text += (text.empty() ? "" : " x ") + std::to_string(size);
        size = tiny && size > 32 ? 32 + size % 4 : size;
      }
      shapes.push_back({name + suffix, text + " " + description, make(sizes)});
      if (leastOfFloor)
        shapes.back().targets.floor = 1 / *leastOfFloor;
    }
  };
  auto f32 = [](Shape::Kind kind) {
    return [=](const Sizes &sizes) { return plain(kind, 4, sizes); };
  };
  auto permuting = [](int64_t elementBytes, const std::vector<int> &order) {
    return [=](const Sizes &all) { return permuted(elementBytes, all, order); };
  };
  auto inside = [](Shape::Kind kind) {
    return [=](const Sizes &sizes) { return interior(kind, sizes[0]); };
  };
  constexpr int64_t mega = mib;
  const Sizes rows = {mega, 64}, oddRows = {mega + 1, 63};
  const Sizes cube(3, 322), oddCube(3, 321);

  add("contiguous", "f32", {64 * mega}, {64 * mega - 1}, f32(Shape::Copy));
  add("transpose-f32", "f32, transposed", {8192, 8192}, {8191, 8193},
      permuting(4, {1, 0}), 0.85);
  add("transpose-f16", "f16, transposed", {8192, 16384}, {8191, 16385},
      permuting(2, {1, 0}), 0.85);
  add("transpose-i8", "i8, transposed", {16384, 16384}, {16383, 16385},
      permuting(1, {1, 0}), 0.85);
  add("nchw-to-nhwc", "f32, permuted", {64, 64, 128, 128}, {63, 65, 127, 129},
      permuting(4, {0, 2, 3, 1}), 0.85);
  add("nhwc-to-nchw", "f32, permuted", {64, 128, 128, 64}, {63, 127, 129, 65},
      permuting(4, {0, 3, 1, 2}), 0.85);
  add("flat", "f32, transposed", {3, 16 * mega}, {3, 16 * mega - 1},
      permuting(4, {1, 0}), 0.85);
  add("narrow", "f32, transposed", {16 * mega, 3}, {16 * mega - 1, 3},
      permuting(4, {1, 0}), 0.85);
  add("interior", "f64, of which the interior is copied", cube, oddCube,
      inside(Shape::Copy));
  add("pitched", "f32, from rows with gaps of 16 elements", {4 * mega, 16},
      {4 * mega + 1, 15},
      [](const Sizes &sizes) { return pitched(sizes, sizes[1] + 16); });
  add("gather", "f32, by rows", rows, oddRows, f32(Shape::Gather), 0.75);
  add("scatter", "f32, by rows", rows, oddRows, f32(Shape::Scatter), 0.75);
  add("scatter-add", "f32, by rows, atomic", rows, oddRows,
      f32(Shape::ScatterAdd));
  add("fill", "f64, of which the interior is filled (floor: a plain fill)",
      cube, oddCube, inside(Shape::Fill));
  add("batch", "f32, a copy for each row, and a wait (floor: one by one)",
      {1000, 1024}, {1001, 1023}, f32(Shape::Batch), 20);
  return shapes;
}

} // namespace mgpu::bench
