// The rows of memref operations. Their floor moves as many bytes in one piece.

#include "Library.h"
#include "PyTorch.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <numeric>
#include <random>

namespace mgpu::bench {
namespace {

using Step = std::function<void()>;
constexpr double fillValue = 1.5;

/// One descriptor, or an array of them.
class Descriptors {
public:
  Descriptors &add(void *block, const Sizes &sizes, const View &view) {
    auto address = reinterpret_cast<int64_t>(block);
    for (const Sizes &part :
         {Sizes{address, address, view.offset}, sizes, view.strides})
      words.insert(words.end(), part.begin(), part.end());
    return *this;
  }

  operator const MgpuMemRef *() const {
    return reinterpret_cast<const MgpuMemRef *>(words.data());
  }

private:
  Sizes words;
};

/// A shape's operands on the device.
class Problem {
public:
  Problem(const Runtime &runtime, const Shape &shape)
      : runtime(runtime), shape(shape),
        given(shape.blockBytes(shape.source) / sizeof(uint32_t) + 1) {
    // As floats they are finite, and far from 0.
    std::minstd_rand random;
    for (uint32_t &word : given)
      word = (random() & 0x3f7fffff) | 0x20000000;
    source = upload(given);
    destination = runtime.allocate(shape.blockBytes(shape.destination), stream);
    if (shape.kind == Shape::Gather || shape.kind == Shape::Scatter ||
        shape.kind == Shape::ScatterAdd) {
      rows.resize(shape.sizes[0]);
      std::iota(rows.begin(), rows.end(), 0);
      std::ranges::shuffle(rows, random);
      indices = upload(rows);
    }
  }

  Loop onMgpu() const {
    Step step = shape.kind == Shape::Batch ? batchStep() : singleStep();
    return {repeat(step), [=, this] { return givesRightResult(step); }};
  }

  Loop onFloor() const {
    size_t bytes = shape.bytes();
    if (shape.kind == Shape::Fill)
      return {repeat([=, this, fill = MGPU_EXTRA(mgpuMemset32)] {
        fill(destination, 1, bytes / sizeof(uint32_t), stream);
      })};
    size_t piece = shape.kind == Shape::Batch ? bytes / shape.sizes[0] : bytes;
    return {repeat([=, this] {
      for (size_t at = 0; at < bytes; at += piece)
        runtime.mgpuMemcpy(static_cast<char *>(destination) + at,
                           static_cast<char *>(source) + at, piece, stream);
      if (shape.kind == Shape::Batch)
        wait();
    })};
  }

private:
  void wait() const { runtime.mgpuStreamSynchronize(stream); }

  template <typename T>
  void *upload(const std::vector<T> &values) const {
    void *block = runtime.allocate(values.size() * sizeof(T), stream);
    runtime.mgpuMemcpy(block, values.data(), values.size() * sizeof(T), stream);
    return block;
  }

  /// The first step pays for the device's switch from PyTorch's process.
  std::function<double(size_t)> repeat(const Step &step) const {
    return [=, this](size_t count) {
      step();
      wait();
      return timeSteps(1, [&] {
        timeSteps(count, step);
        wait();
      });
    };
  }

  Step singleStep() const {
    int64_t rank = shape.sizes.size(), bytes = shape.elementBytes;
    auto to = Descriptors().add(destination, shape.sizes, shape.destination);
    auto from = Descriptors().add(source, shape.sizes, shape.source);
    auto by = Descriptors().add(indices, {shape.sizes[0]}, {{1}});
    switch (shape.kind) {
    case Shape::Copy:
      return [=, this, copy = MGPU_EXTRA(mgpuMemRefCopy)] {
        copy(rank, to, rank, from, bytes, stream);
      };
    case Shape::Fill:
      return [=, this, fill = MGPU_EXTRA(mgpuMemRefFill)] {
        fill(rank, to, &fillValue, bytes, stream);
      };
    case Shape::ScatterAdd:
      return [=, this, reduce = MGPU_EXTRA(mgpuMemRefScatterReduce)] {
        reduce(rank, to, rank, from, 1, by, MGPU_TYPE_F32,
               MGPU_REDUCE_ADD | MGPU_REDUCE_ATOMIC, sizeof rows[0], stream);
      };
    default:
      return
          [=, this,
           move = shape.kind == Shape::Gather ? MGPU_EXTRA(mgpuMemRefGather)
                                              : MGPU_EXTRA(mgpuMemRefScatter)] {
            move(rank, to, rank, from, 1, by, bytes, sizeof rows[0], stream);
          };
    }
  }

  Step batchStep() const {
    int64_t count = shape.sizes[0], length = shape.sizes[1];
    Descriptors to, from;
    for (int64_t row = 0; row < count; ++row) {
      to.add(destination, {length}, {{1}, row * length});
      from.add(source, {length}, {{1}, row * length});
    }
    return [=, this, copy = MGPU_EXTRA(mgpuMemRefCopyBatch)] {
      copy(count, 1, to, from, shape.elementBytes, stream);
      wait();
    };
  }

  /// A plain loop, from that axis on, that does what two steps do.
  void model(char *result, size_t axis, int64_t to, int64_t from) const {
    if (int64_t bytes = shape.elementBytes; axis == shape.sizes.size()) {
      const void *value =
          reinterpret_cast<const char *>(given.data()) + from * bytes;
      float sum = 0;
      if (shape.kind == Shape::ScatterAdd)
        value = &(sum = 2 * std::bit_cast<float>(given[from]));
      std::memcpy(result + to * bytes,
                  shape.kind == Shape::Fill ? &fillValue : value, bytes);
      return;
    }
    for (int64_t at = 0; at < shape.sizes[axis]; ++at) {
      int64_t picked = axis == 0 && indices ? rows[at] : at;
      bool isGather = shape.kind == Shape::Gather;
      model(result, axis + 1,
            to + (isGather ? at : picked) * shape.destination.strides[axis],
            from + (isGather ? picked : at) * shape.source.strides[axis]);
    }
  }

  /// Compares the destination's whole block.
  bool givesRightResult(const Step &step) const {
    std::vector<char> result(shape.blockBytes(shape.destination)),
        expected(result.size());
    MGPU_EXTRA(mgpuMemset8)(destination, 0, result.size(), stream);
    timeSteps(2, step);
    runtime.mgpuMemcpy(result.data(), destination, result.size(), stream);
    wait();
    model(expected.data(), /*axis=*/0, shape.destination.offset,
          shape.source.offset);
    return result == expected;
  }

  const Runtime &runtime;
  const Shape &shape;
  MgpuStream stream = runtime.mgpuStreamCreate();
  std::vector<uint32_t> given;
  Sizes rows;
  void *destination = nullptr, *source = nullptr, *indices = nullptr;
};

Samples timeShape(const Shape &shape, const PyTorch *peer, const Run &run) {
  Runtime runtime(run.options.library);
  Problem problem(runtime, shape);
  return timeLoops({problem.onMgpu(), problem.onFloor(),
                    peer ? peer->makeLoop(shape) : Loop{}},
                   run);
}

} // namespace

void addMemRefs(std::vector<Benchmark> &benchmarks, const Options &options) {
  // The simulated driver, which --quick is for, runs no kernels.
  Backend backend = options.quick ? Backend::Cpu : Backend::Cuda;
  // It takes seconds to start, so the rows share it.
  auto peer = std::make_shared<std::optional<PyTorch>>();
  for (const NamedShape &row : listShapes(options.quick)) {
    auto measure = [=, shape = row.shape](const Run &run) {
      if (!*peer && !run.options.python.empty())
        peer->emplace(run.options, backend);
      return collectInChild<Round>(
          [&] { return timeShape(shape, *peer ? &**peer : nullptr, run); });
    };
    benchmarks.push_back({"memref/" + row.name, row.description, "us",
                          /*rounds=*/12, row.targets, measure, backend});
  }
}

} // namespace mgpu::bench
