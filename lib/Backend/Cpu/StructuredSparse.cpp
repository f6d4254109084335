// 2:4 products, with the types and the sizes that cuSPARSELt takes.

#include "Backend/Cpu/Device.h"
#include "Backend/Cpu/Elements.h"
#include "Support/Guard.h"

#include <cmath>
#include <numeric>

namespace mgpu::backend::cpu {

namespace {

std::optional<Element> elementOf(ValueType type) {
  switch (type) {
  case ValueType::F16:
    return Element::F16;
  case ValueType::BF16:
    return Element::BF16;
  case ValueType::F32:
    return Element::F32;
  case ValueType::I8:
    return Element::S8;
  case ValueType::I32:
    return Element::S32;
  default:
    return std::nullopt;
  }
}

/// A matrix, once its mode is applied.
struct Strided {
  Strided(const Matrix &matrix, Mode mode)
      : rows(matrix.shape(mode).first), columns(matrix.shape(mode).second),
        isTransposed(mode != Mode::Plain),
        type(elementOf(matrix.valueType).value_or(Element::B1)) {}

  int64_t indexOf(int64_t row, int64_t column) const {
    return isTransposed ? column * rows + row : row * columns + column;
  }
  double at(Address values, int64_t row, int64_t column) const {
    return loadElement(type, elementsAt<char>(values), indexOf(row, column));
  }
  Range rangeAt(Address values) const {
    return {values, values + rows * columns * formatOf(type).bits / 8};
  }

  int64_t rows, columns;
  bool isTransposed;
  Element type;
};

class CpuPlan final : public StructuredPlan {
public:
  CpuPlan(Context &context, const Product &product)
      : context(context), a(product.a, product.modeA),
        b(product.b, product.modeB), c(product.c, Mode::Plain) {
    const bool isInteger = a.type == Element::S8;
    if (a.type != b.type || a.type == Element::B1 || a.type == Element::S32 ||
        c.type == Element::B1 ||
        (isInteger ? c.type == Element::F32 : c.type != a.type))
      fail(Failure::Unavailable,
           "a 2:4 product is all of f16, bf16 or f32, or has sources of i8");
    if (isInteger && (a.isTransposed || !b.isTransposed))
      fail(Failure::Unavailable, "a 2:4 product of i8 needs the dense source "
                                 "transposed, and only that");
    for (const Matrix *matrix : {&product.a, &product.b, &product.c})
      if (const size_t unit =
              (matrix == &product.a ? 32 : 16) / bytesOf(matrix->valueType);
          matrix->rows % unit != 0 || matrix->columns % unit != 0)
        refuse("a 2:4 product needs the sizes of ", describe(*matrix),
               " to be multiples of ", unit);
  }

  Buffers bufferBytes() override { return {}; }

  void prune(Address values, Stream stream) override {
    forEachRow(
        stream, {a.rangeAt(values)}, a.rangeAt(values),
        [a = a, values](int64_t row) {
          const int64_t width = groupOf(a);
          for (int64_t first = 0; first < a.columns; first += width) {
            std::array<std::pair<double, int64_t>, 4> sizes{};
            for (int64_t i = 0; i < width; ++i)
              sizes[i] = {std::abs(a.at(values, row, first + i)), -(first + i)};
            // Of equal ones, the earlier stay.
            for (auto [size, column] : std::span(sizes).first(width))
              if (std::count_if(sizes.begin(), sizes.begin() + width,
                                [own = std::pair(size, column)](auto other) {
                                  return other > own;
                                }) >= width / 2)
                storeElement(a.type, elementsAt<char>(values),
                             a.indexOf(row, -column), 0);
          }
        });
  }

  void check(Address values, Address verdict, Stream stream) override {
    forEachRow(
        stream, {a.rangeAt(values)}, {}, [a = a, values, verdict](int64_t row) {
          for (int64_t column = 0, count = 0; column < a.columns; ++column) {
            count = (column % groupOf(a) == 0 ? 0 : count) +
                    (a.at(values, row, column) != 0);
            if (count > groupOf(a) / 2)
              std::atomic_ref(*elementsAt<int32_t>(verdict)) = 1;
          }
        });
  }

  void multiply(Address left, Address right, Address sums, const Buffers &,
                Stream stream) override {
    forEachRow(
        stream, {a.rangeAt(left), b.rangeAt(right), c.rangeAt(sums)},
        c.rangeAt(sums), [a = a, b = b, c = c, left, right, sums](int64_t row) {
          for (int64_t column = 0; column < c.columns; ++column) {
            double sum = c.at(sums, row, column);
            for (int64_t i = 0; i < a.columns; ++i)
              if (const double factor = a.at(left, row, i); factor != 0)
                sum += factor * b.at(right, i, column);
            storeElement(c.type, elementsAt<char>(sums), c.indexOf(row, column),
                         c.type == Element::S8
                             ? std::clamp<double>(sum, INT8_MIN, INT8_MAX)
                             : sum);
          }
        });
  }

private:
  /// f32 keeps one of each two.
  static int64_t groupOf(const Strided &matrix) {
    return matrix.type == Element::F32 ? 2 : 4;
  }

  void forEachRow(Stream stream, std::vector<Range> reads, Range written,
                  const std::function<void(int64_t)> &work) const {
    context.submit(stream,
                   {.chunkCount = uint64_t(a.rows),
                    .run =
                        [work](Chunks &rows) {
                          runGuarded([&] {
                            for (uint64_t begin = 0, end = 0;
                                 rows.claim(begin, end);)
                              for (; begin != end; ++begin)
                                work(begin);
                          });
                        }},
                   [&] {
                     Footprint footprint("a 2:4 product");
                     footprint.reads = std::move(reads);
                     footprint.writes = {written};
                     return footprint;
                   });
  }

  Context &context;
  const Strided a, b, c;
};

class CpuStructuredSparse final : public StructuredSparse {
public:
  explicit CpuStructuredSparse(Context &context) : context(context) {}

  /// There is no library to load.
  void warmUp() override {}

  std::unique_ptr<StructuredPlan> plan(const Product &product) override {
    return std::make_unique<CpuPlan>(context, product);
  }

private:
  Context &context;
};

} // namespace

std::unique_ptr<StructuredSparse> makeStructuredSparse(Context &context) {
  return std::make_unique<CpuStructuredSparse>(context);
}

} // namespace mgpu::backend::cpu
