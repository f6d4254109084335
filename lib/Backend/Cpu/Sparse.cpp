#include "Backend/Cpu/Device.h"
#include "Support/Guard.h"

#include <algorithm>

namespace mgpu::backend::cpu {
namespace {

/// Threads share a product in chunks of this many rows, or entries of COO.
constexpr int64_t linesPerPart = 256;

template <typename Visit>
decltype(auto) withIndexArray(Address array, IndexType type, Visit visit) {
  return type == IndexType::I64   ? visit(elementsAt<int64_t>(array))
         : type == IndexType::I32 ? visit(elementsAt<int32_t>(array))
                                  : visit(elementsAt<uint16_t>(array));
}

int64_t readIndex(Address array, IndexType type, int64_t at, int64_t limit) {
  int64_t index = withIndexArray(
      array, type, [&](auto *indices) -> int64_t { return indices[at]; });
  if (index < 0 || index > limit)
    fail(Failure::KernelFault, "a sparse matrix holds the index or position ",
         index, ", but must be from 0 to ", limit);
  return index;
}

int64_t lineCount(const Matrix &matrix) {
  return matrix.isCompressed() ? matrix.outerSize() : matrix.entries;
}

/// Calls `visit` with the row, column and value of each element that some lines
/// store, once `mode` is applied.
template <typename Value, typename Visit>
void forEachElement(const Matrix &matrix, Mode mode, int64_t firstLine,
                    int64_t endLine, Visit visit) {
  auto visitEntry = [&](int64_t row, int64_t column, int64_t entry) {
    Value *value = elementsAt<Value>(matrix.values) +
                   entry * matrix.blockHeight * matrix.blockWidth;
    for (int64_t i = row * matrix.blockHeight;
         i < (row + 1) * matrix.blockHeight; ++i)
      for (int64_t j = column * matrix.blockWidth;
           j < (column + 1) * matrix.blockWidth; ++j)
        visit(mode == Mode::Plain ? i : j, mode == Mode::Plain ? j : i,
              *value++);
  };
  auto outer = [&](int64_t at, int64_t limit) {
    return readIndex(matrix.outer, matrix.outerType, at, limit);
  };
  auto inner = [&](int64_t at, int64_t limit) {
    return readIndex(matrix.inner, matrix.innerType, at, limit);
  };
  int64_t lastRow = matrix.rows - 1;
  int64_t lastColumn = matrix.columns - 1;
  for (int64_t line = firstLine; line < endLine; ++line) {
    if (matrix.format == Matrix::Coo) {
      visitEntry(outer(line, lastRow), inner(line, lastColumn), line);
    } else if (matrix.format == Matrix::CooInterleaved) {
      visitEntry(outer(2 * line, lastRow), outer(2 * line + 1, lastColumn),
                 line);
    } else {
      for (int64_t at = outer(line, matrix.entries),
                   end = outer(line + 1, matrix.entries);
           at < end; ++at) {
        if (matrix.format == Matrix::Csc)
          visitEntry(inner(at, lastRow), line, at);
        else
          visitEntry(line, inner(at, lastColumn), at);
      }
    }
  }
}

template <typename Value>
struct DenseView {
  DenseView(const Matrix &matrix, Mode mode)
      : values(elementsAt<Value>(matrix.values)),
        rowStride(mode == Mode::Plain ? matrix.columns : 1),
        columnStride(mode == Mode::Plain ? 1 : matrix.columns) {}

  Value &operator()(int64_t row, int64_t column) const {
    return values[row * rowStride + column * columnStride];
  }

  Value *values;
  int64_t rowStride;
  int64_t columnStride;
};

/// Threads may share it only if different lines write to different places.
template <typename Value, typename Visit>
Task overElements(const Matrix &matrix, Mode mode, bool isParallel,
                  Visit visit) {
  int64_t lines = lineCount(matrix);
  int64_t each = isParallel ? linesPerPart : lines;
  return {.chunkCount = uint64_t((lines + each - 1) / each),
          .run = [=](Chunks &chunks) {
            runGuarded([&] {
              for (uint64_t begin = 0, end = 0; chunks.claim(begin, end);)
                forEachElement<Value>(matrix, mode, begin * each,
                                      std::min<int64_t>(end * each, lines),
                                      visit);
            });
          }};
}

template <typename Value>
Task productTask(const Product &product) {
  DenseView<Value> b(product.b, product.modeB);
  auto [depth, columns] = product.b.shape(product.modeB);
  if (product.c.isSparse()) {
    DenseView<Value> a(product.a, product.modeA);
    return overElements<Value>(
        product.c, Mode::Plain, /*isParallel=*/true,
        [a, b, depth = depth](int64_t i, int64_t j, Value &sum) {
          for (int64_t k = 0; k < depth; ++k)
            sum += a(i, k) * b(k, j);
        });
  }
  DenseView<Value> c(product.c, Mode::Plain);
  bool linesAreRows =
      product.a.isCompressed() &&
      (product.a.format == Matrix::Csc) != (product.modeA == Mode::Plain);
  return overElements<Value>(
      product.a, product.modeA, linesAreRows,
      [b, c, columns = columns](int64_t i, int64_t k, Value value) {
        for (int64_t j = 0; j < columns; ++j)
          c(i, j) += value * b(k, j);
      });
}

std::vector<Range> arraysOf(const Matrix &matrix) {
  auto array = [](Address first, int64_t count, auto type) {
    return Range{first, first + count * bytesOf(type)};
  };
  if (!matrix.isSparse())
    return {
        array(matrix.values, matrix.rows * matrix.columns, matrix.valueType)};
  const bool isInterleaved = matrix.format == Matrix::CooInterleaved;
  return {array(matrix.values,
                matrix.entries * matrix.blockHeight * matrix.blockWidth,
                matrix.valueType),
          array(matrix.outer,
                matrix.isCompressed()
                    ? matrix.outerSize() + 1
                    : matrix.entries * (isInterleaved ? 2 : 1),
                matrix.outerType),
          array(matrix.inner, isInterleaved ? 0 : matrix.entries,
                matrix.innerType)};
}

Footprint footprintOf(std::initializer_list<const Matrix *> read,
                      std::vector<Range> written) {
  Footprint footprint("a sparse product");
  for (const Matrix *matrix : read)
    std::ranges::copy(arraysOf(*matrix), std::back_inserter(footprint.reads));
  footprint.writes = std::move(written);
  return footprint;
}

/// Keeps the result on the host, and so needs no buffer.
template <typename Value>
class CpuSteps final : public SparseSteps {
public:
  CpuSteps(Context &context, const Product &product)
      : context(context), a(product.a), b(product.b), modeA(product.modeA),
        modeB(product.modeB) {}

  size_t estimate(Range, Stream) override { return 0; }

  /// Programs call it twice in any case, so the first call asks for a byte.
  size_t compute(Range buffer, Stream stream) override {
    if (buffer.empty())
      return 1;
    context.submit(stream,
                   {.chunkCount = 1,
                    .run =
                        [this](Chunks &chunks) {
                          if (uint64_t begin = 0, end = 0;
                              chunks.claim(begin, end))
                            runGuarded([this] { multiply(); });
                        }},
                   [&] { return footprintOf({&a, &b}, {}); });
    context.synchronize(stream);
    return 1;
  }

  int64_t entries() override {
    int64_t count = 0;
    for (const auto &row : *result)
      count += row.size();
    return count;
  }

  void copy(const Matrix &c, Stream stream) override {
    auto fits = [](int64_t index, IndexType type) {
      return type == IndexType::I64 ||
             index <= (type == IndexType::I32 ? INT32_MAX : UINT16_MAX);
    };
    if (!fits(c.entries, c.outerType) || !fits(c.columns - 1, c.innerType))
      refuse("the result's ", c.entries, " entries do not fit its index types");
    context.submit(stream,
                   {.chunkCount = 1,
                    .run =
                        [c, rows = result](Chunks &chunks) {
                          if (uint64_t begin = 0, end = 0;
                              chunks.claim(begin, end))
                            runGuarded([&] { write(*rows, c); });
                        }},
                   [&] { return footprintOf({}, arraysOf(c)); });
  }

private:
  using Rows = std::vector<std::vector<std::pair<int64_t, Value>>>;

  static Rows rowsOf(const Matrix &matrix, Mode mode) {
    Rows rows(matrix.shape(mode).first);
    forEachElement<Value>(matrix, mode, 0, lineCount(matrix),
                          [&](int64_t i, int64_t j, Value value) {
                            rows[i].emplace_back(j, value);
                          });
    return rows;
  }

  void multiply() {
    Rows rows = rowsOf(a, modeA);
    Rows right = rowsOf(b, modeB);
    for (auto &row : rows) {
      std::map<int64_t, Value> sums;
      for (auto [k, factor] : row)
        for (auto [j, value] : right[k])
          sums[j] += factor * value;
      row.assign(sums.begin(), sums.end());
    }
    result = std::make_shared<const Rows>(std::move(rows));
  }

  static void write(const Rows &rows, const Matrix &c) {
    auto store = [](Address array, IndexType type, int64_t at, int64_t index) {
      withIndexArray(array, type, [&](auto *indices) { indices[at] = index; });
    };
    int64_t entry = 0;
    store(c.outer, c.outerType, 0, 0);
    for (size_t i = 0; i < rows.size(); ++i) {
      for (auto [j, value] : rows[i]) {
        store(c.inner, c.innerType, entry, j);
        elementsAt<Value>(c.values)[entry++] = value;
      }
      store(c.outer, c.outerType, i + 1, entry);
    }
  }

  Context &context;
  const Matrix a, b;
  const Mode modeA, modeB;
  std::shared_ptr<const Rows> result;
};

class CpuSparse final : public Sparse {
public:
  explicit CpuSparse(Context &context) : context(context) {}

  /// There is no library to load.
  void warmUp() override {}

  size_t bufferBytes(const Product &product) override {
    isDouble(product);
    return 0;
  }

  void multiply(const Product &product, Address, Stream stream) override {
    context.submit(stream,
                   isDouble(product) ? productTask<double>(product)
                                     : productTask<float>(product),
                   [&] {
                     return footprintOf({&product.a, &product.b, &product.c},
                                        {arraysOf(product.c).front()});
                   });
  }

  std::unique_ptr<SparseSteps> start(const Product &product) override {
    if (isDouble(product))
      return std::make_unique<CpuSteps<double>>(context, product);
    return std::make_unique<CpuSteps<float>>(context, product);
  }

private:
  /// Fails unless all is f32 or all is f64.
  static bool isDouble(const Product &product) {
    ValueType type = product.computeType;
    if ((type != ValueType::F32 && type != ValueType::F64) ||
        product.a.valueType != type || product.b.valueType != type ||
        product.c.valueType != type)
      fail(Failure::Unavailable,
           "the CPU device needs all of these types to be f32, or all f64");
    return type == ValueType::F64;
  }

  Context &context;
};

} // namespace

std::unique_ptr<Sparse> makeSparse(Context &context) {
  return std::make_unique<CpuSparse>(context);
}

} // namespace mgpu::backend::cpu
