// Matrix products and convolutions, against plain loops. The values are small
// integers, so that every order of a sum gives the same one.

#include "Buffer.h"
#include "Floats.h"

#include <cstring>
#include <list>

using namespace mgpu::test;

namespace {

/// A buffer of floats, and their values in row-major order.
struct Floats : Buffer {
  Floats(Random &random, int type, const View &view, Kind kind = Kind::Device)
      : Buffer(kind, view, sizeOfType[type]), type(type),
        offsets(view.offsets()) {
    std::map<int64_t, double> chosen;
    for (int64_t offset : offsets)
      values.push_back(
          chosen.try_emplace(offset, random.upTo(2) - 1).first->second);
    updateModel();
    store();
  }

  void updateModel() {
    for (size_t i = 0; i < offsets.size(); ++i) {
      uint64_t bits = encode(type, values[i]);
      std::memcpy(at(offsets[i]), &bits, elementBytes);
    }
  }

  double &operator[](const Numbers &indices) {
    int64_t number = 0;
    for (int64_t i = 0, skipped = indices.size() - view.rank(); i < view.rank();
         ++i)
      number = number * view.sizes[i] + indices[skipped + i];
    return values[number];
  }

  const int type;
  const Numbers offsets;
  std::vector<double> values;
};

void forEachIndex(const Numbers &sizes,
                  const std::function<void(const Numbers &)> &visit) {
  Numbers at(sizes.size());
  for (int64_t number : View::dense(sizes).offsets()) {
    for (size_t i = sizes.size(); i-- != 0; number /= sizes[i])
      at[i] = number % sizes[i];
    visit(at);
  }
}

void matMul(Floats &c, Floats &a, Floats &b, int flags,
            MgpuStream on = stream()) {
  mgpuDenseMatMul(c.view.rank(), c.descriptor(), a.view.rank(), a.descriptor(),
                  b.view.rank(), b.descriptor(), c.type, a.type, flags, on);
}

void matMulInModel(Floats &c, Floats &a, Floats &b, int flags) {
  if (!(flags & MGPU_DENSE_ACCUMULATE))
    std::ranges::fill(c.values, 0);
  const Numbers &sizes = c.view.sizes;
  forEachIndex({sizes.size() == 3 ? sizes[0] : 1, sizes.end()[-2], sizes.back(),
                a.view.sizes.back()},
               [&](const Numbers &i) {
                 c[{i[0], i[1], i[2]}] +=
                     a[{i[0], i[1], i[3]}] * b[{i[0], i[3], i[2]}];
               });
  c.updateModel();
}

/// A library may give a sum of nothing but negative zeros that sign.
void expectModel(Floats &result) {
  Random unused;
  Floats zeros(unused, result.type, View::dense({}));
  zeros.values = {0};
  zeros.updateModel();
  zeros.store();
  View spread{0, result.view.sizes, Numbers(result.view.rank())};
  mgpuMemRefReduce(spread.rank(), result.descriptor(), spread.rank(),
                   Descriptors(zeros.base(), spread), result.type,
                   MGPU_REDUCE_ADD, stream());
  EXPECT_TRUE(result.matchesModel()) << result;
}

class Dense : public testing::TestWithParam<int> {
protected:
  /// Half of them are as a library takes them.
  View viewOf(const Numbers &sizes, const Numbers &otherOrder, bool isSource) {
    return random.oneIn(2)
               ? View::random(random, sizes, isSource)
               : View::dense(sizes, random.oneIn(2) ? otherOrder : Numbers());
  }
  int64_t size(int64_t most) {
    return random.oneIn(30) ? 0 : 1 + random.upTo(most - 1);
  }

  const int type = GetParam();
  Random random{uint64_t(type)};
};

TEST_P(Dense, MatrixProductsOfAnyStrides) {
  for (int trial = 0; trial < 60; ++trial) {
    SCOPED_TRACE(trial);
    const int64_t scale = random.pick({1, 8}),
                  batch = random.oneIn(2) ? size(3) : -1, m = size(3) * scale,
                  n = size(4) * scale, k = size(5) * scale;
    auto matrices = [&](int64_t rows, int64_t columns, bool isSource) {
      return batch < 0 || (isSource && random.oneIn(3))
                 ? viewOf({rows, columns}, {1, 0}, isSource)
                 : viewOf({batch, rows, columns},
                          random.pick<Numbers>({{0, 2, 1}, {1, 0, 2}}),
                          isSource);
    };
    Floats a(random, type, matrices(m, k, true),
             random.pick({Kind::Device, Kind::Pinned})),
        b(random, type, matrices(k, n, true)),
        c(random,
          type < MGPU_TYPE_F32 && random.oneIn(2) ? MGPU_TYPE_F32 : type,
          matrices(m, n, false));
    const int flags = random.upTo(3);
    matMul(c, a, b, flags);
    matMulInModel(c, a, b, flags);
    expectModel(c);
  }
}

TEST_P(Dense, ConvolutionsOfAnyStridesAndGroups) {
  for (int trial = 0; trial < 40; ++trial) {
    SCOPED_TRACE(trial);
    const int64_t images = size(2), groups = 1 + random.upTo(2),
                  channels = random.pick({1, 3, 8}),
                  filters = random.pick({1, 2, 8});
    Numbers stride, dilation, padding, taps, length, positions;
    for (int axis = 0; axis < 2; ++axis) {
      stride.push_back(1 + random.upTo(2));
      dilation.push_back(1 + random.upTo(1));
      padding.push_back(random.upTo(2));
      taps.push_back(1 + random.upTo(2));
      length.push_back(5 + random.upTo(3));
      positions.push_back((length[axis] + 2 * padding[axis] -
                           (taps[axis] - 1) * dilation[axis] - 1) /
                              stride[axis] +
                          1);
    }
    const Numbers channelsLast{0, 2, 3, 1};
    Floats input(random, type,
                 viewOf({images, groups * channels, length[0], length[1]},
                        channelsLast, true)),
        filter(random, type,
               viewOf({groups * filters, channels, taps[0], taps[1]},
                      channelsLast, true)),
        result(random, type,
               viewOf({images, groups * filters, positions[0], positions[1]},
                      channelsLast, false));
    const int flags = random.upTo(3);
    mgpuDenseConv2D(4, result.descriptor(), 4, input.descriptor(), 4,
                    filter.descriptor(), stride[0], stride[1], dilation[0],
                    dilation[1], padding[0], padding[1], type, flags, stream());
    forEachIndex(result.view.sizes, [&](const Numbers &at) {
      double &sum = result[at];
      sum = flags & MGPU_DENSE_ACCUMULATE ? sum : 0;
      forEachIndex({channels, taps[0], taps[1]}, [&](const Numbers &tap) {
        int64_t y = at[2] * stride[0] + tap[1] * dilation[0] - padding[0],
                x = at[3] * stride[1] + tap[2] * dilation[1] - padding[1];
        if (y >= 0 && y < length[0] && x >= 0 && x < length[1])
          sum += input[{at[0], at[1] / filters * channels + tap[0], y, x}] *
                 filter[{at[1], tap[0], tap[1], tap[2]}];
      });
    });
    result.updateModel();
    expectModel(result);
  }
}

INSTANTIATE_TEST_SUITE_P(Types, Dense,
                         testing::Range<int>(MGPU_TYPE_F16, MGPU_TYPE_F64 + 1));

class DenseF32 : public testing::Test {
protected:
  Floats make(const View &view) { return {random, MGPU_TYPE_F32, view}; }
  void convolve(Floats &result, Floats &input, Floats &filter,
                int64_t stride = 1) {
    mgpuDenseConv2D(4, result.descriptor(), 4, input.descriptor(), 4,
                    filter.descriptor(), stride, stride, 1, 1, 0, 0,
                    MGPU_TYPE_F32, MGPU_DENSE_ACCUMULATE, stream());
  }
  /// The same matrix as an image with a channel for each column, or as filters.
  static View asImages(int64_t rows) { return View::dense({rows, 16, 1, 1}); }

  Random random{1};
  // No library takes every other element.
  const View square = View::dense({16, 16}), sparse{0, {16, 16}, {32, 2}};
};

TEST_F(DenseF32, KeepsAllItsBitsUnlessTf32IsAskedFor) {
  constexpr double fine = 1 + 1.0 / (1 << 20);
  Floats a = make(View::dense({256, 256})), b = make(a.view), c = make(a.view),
         input = make(View::dense({8, 64, 8, 8})),
         filter = make(View::dense({64, 64, 1, 1})), result = make(input.view);
  for (Floats *source : {&a, &input})
    std::ranges::fill(source->values, fine);
  for (Floats *identity : {&b, &filter})
    for (size_t i = 0; i < identity->values.size(); ++i)
      identity->values[i] = i % (identity->view.sizes[0] + 1) == 0;
  std::ranges::fill(result.values, 0);
  for (Floats *one : {&a, &b, &input, &filter, &result}) {
    one->updateModel();
    one->store();
  }
  matMul(c, a, b, /*flags=*/0);
  convolve(result, input, filter);
  for (Floats *one : {&c, &result}) {
    std::ranges::fill(one->values, fine);
    one->updateModel();
    expectModel(*one);
  }
}

TEST_F(DenseF32, ABatchReplaysProductsWhoseOperandsChange) {
  std::list<Floats> sources;
  for (int i = 0; i < 3; ++i)
    sources.emplace_back(random, MGPU_TYPE_F32, square);
  Floats b = make(sparse), c = make(square), image = make(asImages(2)),
         filter = make(asImages(16)), result = make(asImages(2));
  for (int trip = 0; trip < 12; ++trip) {
    Floats &a = *std::next(sources.begin(), trip % 3);
    mgpuBatchBegin();
    matMul(c, a, b, MGPU_DENSE_ACCUMULATE);
    convolve(result, image, filter);
    mgpuStreamSynchronize(stream());
    mgpuBatchEnd();
    matMulInModel(c, a, b, MGPU_DENSE_ACCUMULATE);
    forEachIndex({2, 16, 16}, [&](const Numbers &i) {
      result[{i[0], i[1], 0, 0}] +=
          image[{i[0], i[2], 0, 0}] * filter[{i[1], i[2], 0, 0}];
    });
  }
  result.updateModel();
  expectModel(c);
  expectModel(result);
}

TEST_F(DenseF32, AGraphHoldsAFirstUseAndKeepsItsWorkspace) {
  Floats a = make(sparse), b = make(sparse), c = make(sparse),
         image = make(asImages(2)), filter = make(asImages(16)),
         result = make(asImages(2));
  mgpuGraphBegin();
  matMul(c, a, b, MGPU_DENSE_ACCUMULATE);
  convolve(result, image, filter);
  MgpuGraph graph = mgpuGraphEnd();
  mgpuMemTrim();
  expectModel(c);
  for (int trip = 0; trip < 3; ++trip) {
    mgpuGraphLaunch(graph, stream());
    matMulInModel(c, a, b, MGPU_DENSE_ACCUMULATE);
    forEachIndex({2, 16, 16}, [&](const Numbers &i) {
      result[{i[0], i[1], 0, 0}] +=
          image[{i[0], i[2], 0, 0}] * filter[{i[1], i[2], 0, 0}];
    });
  }
  result.updateModel();
  expectModel(c);
  expectModel(result);
  mgpuGraphDestroy(graph);
}

TEST_F(DenseF32, MoreBusyStreamsThanWorkspacesDoNotShareOne) {
  std::list<Floats> all;
  std::vector<MgpuStream> streams(12);
  for (size_t i = 0; i < 3 * streams.size(); ++i)
    all.emplace_back(random, MGPU_TYPE_F32, sparse);
  std::ranges::generate(streams, mgpuStreamCreate);
  for (bool isModel : {false, true}) {
    auto next = all.begin();
    for (MgpuStream own : streams) {
      Floats &a = *next++, &b = *next++, &c = *next++;
      if (isModel) {
        matMulInModel(c, a, b, /*flags=*/0);
        expectModel(c);
      } else {
        launch(own, kernel("delay"), uint32_t{2'000});
        matMul(c, a, b, /*flags=*/0, own);
      }
    }
    mgpuDeviceSynchronize();
  }
}

TEST_F(DenseF32, AMistakeIsNamedAndWritesNothing) {
  Floats a = make(square), b = make(View::dense({8, 16})), c = make(square),
         image = make(asImages(2)), filter = make(View::dense({16, 5, 1, 1})),
         whole = make(asImages(16)), result = make(asImages(3));
  auto refuses = [](auto call, const std::string &part) {
    expectError(call, MGPU_ERROR_INVALID_ARGUMENT, {part});
  };
  auto multiply = [&](const View &left, int resultType, int type, int flags) {
    mgpuDenseMatMul(2, c.descriptor(), left.rank(), Descriptors(a.base(), left),
                    2, a.descriptor(), resultType, type, flags, stream());
  };
  constexpr int f32 = MGPU_TYPE_F32;
  refuses([&] { matMul(c, a, b, 0); }, "the right source is [8 x 16]");
  refuses([&] { matMul(c, b, a, 0); }, "the product has 8 rows and 16 columns");
  refuses([&] { matMul(c, a, c, 0); },
          "the destination overlaps the right source");
  refuses([&] { multiply(View::dense({16}), f32, f32, 0); },
          "the left source has rank 1");
  refuses([&] { multiply({0, {2, 16, 16}, {0, 16, 1}}, f32, f32, 0); },
          "the batches differ");
  refuses([&] { multiply({0, {16, 16}, {1 << 20, 1}}, f32, f32, 0); },
          "the left source");
  refuses([&] { multiply(square, MGPU_TYPE_I32, MGPU_TYPE_I32, 0); },
          "the type 2 is not");
  refuses([&] { multiply(square, MGPU_TYPE_F16, f32, 0); },
          "must have the sources' type");
  refuses([&] { multiply(square, f32, f32, 4); }, "the flags 4");
  refuses([&] { convolve(result, image, filter); },
          "do not divide into groups");
  refuses([&] { convolve(result, image, whole); },
          "the convolution gives [2 x 16 x 1 x 1]");
  refuses([&] { convolve(result, image, whole, /*stride=*/0); },
          "must be from 1");
  EXPECT_TRUE(c.matchesModel());
  EXPECT_TRUE(result.matchesModel());
}

} // namespace
