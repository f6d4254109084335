// Memref operations on random strided views.

#include "Stress/Steps.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace mgpu::test {
namespace {

/// Two buffers, and views of them that fit.
struct Operands {
  /// The views get these sizes in front of a random shape of `rank`.
  Operands(Worker &worker, int64_t width, int64_t rank,
           const Numbers &toRows = {}, const Numbers &fromRows = {},
           Worker::Need need = Worker::Local)
      : width(width), to(worker.pick(need)),
        from(worker.pick(Worker::Local, &to)) {
    Random &random = worker.random;
    for (int64_t most = to.size() / width;; most = most / 2 + 1) {
      Numbers row = randomSizes(random, rank, std::min<int64_t>(most, 600));
      auto view = [&](Numbers sizes, bool isSource) {
        sizes.insert(sizes.end(), row.begin(), row.end());
        return View::random(random, sizes, /*mayBroadcast=*/isSource);
      };
      toView = view(toRows, /*isSource=*/false);
      fromView = view(fromRows, /*isSource=*/true);
      if (toView.end() * width <= to.size() &&
          fromView.end() * width <= from.size())
        break;
    }
  }

  Descriptors destination() const { return {to.data, toView}; }
  Descriptors source() const { return {from.data, fromView}; }

  /// Copies, or reduces, row `fromRows[i]` into row `toRows[i]` of the models.
  void apply(const Numbers &toRows, const Numbers &fromRows, int64_t rowLength,
             int32_t reduction = -1) const {
    Numbers written = toView.offsets(), read = fromView.offsets();
    for (size_t row = 0; row < toRows.size(); ++row)
      for (int64_t i = 0; i < rowLength; ++i)
        combine(&to.model[written[toRows[row] * rowLength + i] * width],
                &from.model[read[fromRows[row] * rowLength + i] * width],
                reduction);
  }

  void combine(char *into, const char *given, int32_t reduction) const {
    uint64_t old = 0, value = 0;
    if (reduction < 0)
      return void(std::memcpy(into, given, width));
    std::memcpy(&old, into, width);
    std::memcpy(&value, given, width);
    value = (reduction & ~MGPU_REDUCE_ATOMIC) == MGPU_REDUCE_ADD
                ? old + value
                : std::max(old, value);
    std::memcpy(into, &value, width);
  }

  int64_t elements() const {
    return std::reduce(toView.sizes.begin(), toView.sizes.end(), int64_t{1},
                       std::multiplies());
  }

  int64_t width;
  Buffer &to;
  const Buffer &from;
  View toView, fromView;
};

/// Rows of an operand, in any kind of memory.
struct Picks {
  Picks(Worker &worker, int64_t count, int64_t rows, bool mayRepeat)
      : width(worker.random.pick({4, 8})), picked(rows), inOrder(count) {
    std::iota(inOrder.begin(), inOrder.end(), 0);
    std::iota(picked.begin(), picked.end(), 0);
    std::shuffle(picked.begin(), picked.end(), worker.random);
    picked.resize(count);
    Bytes bytes;
    for (int64_t &row : picked) {
      row = mayRepeat ? worker.random.upTo(rows - 1) : row;
      bytes.append(reinterpret_cast<const char *>(&row), width);
    }
    // The host may read them through a kernel, which a simulator does not run.
    Buffer::Kind kind =
        worker.setting.isSimulated ? Buffer::Pageable : worker.anyKind();
    indices.add(worker.make(kind, bytes).data, View::dense({count}));
  }

  int64_t width;
  Numbers picked, inOrder;
  Descriptors indices;
};

/// The CPU device compiles a kernel for each width and operation, so few occur.
int64_t anyWidth(Worker &worker) {
  return worker.setting.isCpu || worker.setting.isSimulated
             ? worker.random.pick({4, 12})
             : worker.random.pick({1, 2, 3, 4, 8, 12, 16});
}

int32_t anyReduction(Worker &worker) {
  return worker.random.pick({MGPU_REDUCE_ADD, MGPU_REDUCE_UNSIGNED_MAX});
}

void copyView(Worker &worker) {
  int64_t width = anyWidth(worker), rank = worker.random.upTo(4);
  Operands views(worker, width, rank);
  CALL(mgpuMemRefCopy)(rank, views.destination(), rank, views.source(), width,
                       worker.stream);
  views.apply({0}, {0}, views.elements());
  worker.standIn(views.to);
}

void fillView(Worker &worker) {
  int64_t width = anyWidth(worker), rank = worker.random.upTo(4);
  Operands views(worker, width, rank);
  Bytes pattern = worker.noise(width);
  CALL(mgpuMemRefFill)(rank, views.destination(), pattern.data(), width,
                       worker.stream);
  for (int64_t offset : views.toView.offsets())
    pattern.copy(&views.to.model[offset * width], width);
  worker.standIn(views.to);
}

/// Each row of the views is one copy.
void copyBatch(Worker &worker) {
  int64_t width = anyWidth(worker), count = 1 + worker.random.upTo(5);
  int64_t rank = worker.random.upTo(2);
  Operands views(worker, width, rank, {count}, {count});
  auto rowsOf = [&](const Buffer &buffer, const View &view) {
    Descriptors rows;
    for (int64_t i = 0; i < count; ++i)
      rows.add(buffer.data, {view.offset + i * view.strides[0],
                             {view.sizes.begin() + 1, view.sizes.end()},
                             {view.strides.begin() + 1, view.strides.end()}});
    return rows;
  };
  CALL(mgpuMemRefCopyBatch)(count, rank, rowsOf(views.to, views.toView),
                            rowsOf(views.from, views.fromView), width,
                            worker.stream);
  views.apply({0}, {0}, views.elements());
  worker.standIn(views.to);
}

void gatherRows(Worker &worker) {
  int64_t width = anyWidth(worker), rank = 1 + worker.random.upTo(2);
  int64_t count = 1 + worker.random.upTo(7), rows = 1 + worker.random.upTo(7);
  Operands views(worker, width, rank - 1, {count}, {rows});
  Picks picks(worker, count, rows, /*mayRepeat=*/true);
  CALL(mgpuMemRefGather)(rank, views.destination(), rank, views.source(), 1,
                         picks.indices, width, picks.width, worker.stream);
  views.apply(picks.inOrder, picks.picked, views.elements() / count);
  worker.standIn(views.to);
}

void scatterRows(Worker &worker) {
  bool reduces = worker.random.oneIn(2);
  bool isAtomic = reduces && worker.random.oneIn(2);
  int32_t reduction =
      reduces ? anyReduction(worker) | (isAtomic ? MGPU_REDUCE_ATOMIC : 0) : -1;
  int64_t width = reduces ? 4 : anyWidth(worker);
  int64_t rank = 1 + worker.random.upTo(2), rows = 1 + worker.random.upTo(7);
  int64_t count = 1 + worker.random.upTo(rows - 1);
  Operands views(worker, width, rank - 1, {rows}, {count},
                 isAtomic ? Worker::Plain : Worker::Local);
  Picks picks(worker, count, rows, /*mayRepeat=*/isAtomic);
  if (reduces)
    CALL(mgpuMemRefScatterReduce)(
        rank, views.destination(), rank, views.source(), 1, picks.indices,
        MGPU_TYPE_I32, reduction, picks.width, worker.stream);
  else
    CALL(mgpuMemRefScatter)(rank, views.destination(), rank, views.source(), 1,
                            picks.indices, width, picks.width, worker.stream);
  views.apply(picks.picked, picks.inOrder, views.elements() / rows, reduction);
  worker.standIn(views.to);
}

void reduceView(Worker &worker) {
  int64_t rank = worker.random.upTo(4);
  int32_t reduction = anyReduction(worker);
  Operands views(worker, /*width=*/4, rank);
  CALL(mgpuMemRefReduce)(rank, views.destination(), rank, views.source(),
                         MGPU_TYPE_I32, reduction, worker.stream);
  views.apply({0}, {0}, views.elements(), reduction);
  worker.standIn(views.to);
}

/// Multiplies a matrix by its transpose, as such or as images by filters.
void multiplyViews(Worker &worker) {
  // A simulated driver computes no product, so it gets an empty one.
  const int64_t rows = worker.setting.isSimulated ? 0 : 2,
                step = 1 + worker.random.upTo(1);
  std::array<float, 8> given{};
  std::array<float, 4> expected{};
  std::ranges::generate(given,
                        [&] { return float(1 + worker.random.upTo(8)); });
  for (int64_t i = 0; i < rows * rows; ++i)
    for (int64_t k : {int64_t{0}, step})
      expected[i] += given[i / 2 * 4 + k] * given[i % 2 * 4 + k];
  auto bytesOf = [](const auto &floats) {
    return Bytes(reinterpret_cast<const char *>(floats.data()), sizeof floats);
  };
  Buffer &source = worker.make(Buffer::OnDevice, bytesOf(given)),
         &result = worker.make(Buffer::OnDevice, Bytes(sizeof expected, 0));
  if (Descriptors images(source.data, {0, {rows, 2, 1, 1}, {4, step, 1, 1}});
      worker.random.oneIn(2))
    CALL(mgpuDenseConv2D)(
        4, Descriptors(result.data, View::dense({rows, rows, 1, 1})), 4, images,
        4, images, 1, 1, 1, 1, 0, 0, MGPU_TYPE_F32, /*flags=*/0, worker.stream);
  else
    CALL(mgpuDenseMatMul)(
        2, Descriptors(result.data, View::dense({rows, rows})), 2,
        Descriptors(source.data, {0, {rows, 2}, {4, step}}), 2,
        Descriptors(source.data, {0, {2, rows}, {step, 4}}), MGPU_TYPE_F32,
        MGPU_TYPE_F32, /*flags=*/0, worker.stream);
  result.model = bytesOf(expected);
}

} // namespace

Steps memRefSteps() {
  return {{"memref-copy", 2, copyView},       {"memref-fill", 1, fillView},
          {"memref-batch", 1, copyBatch},     {"memref-gather", 1, gatherRows},
          {"memref-scatter", 2, scatterRows}, {"memref-reduce", 1, reduceView},
          {"dense", 1, multiplyViews}};
}

} // namespace mgpu::test
