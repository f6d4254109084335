// Dense products by OpenBLAS, which is loaded on first use and has threads of
// its own. The input's patches are gathered into a matrix, some rows at a time.

#include "Backend/Cpu/Device.h"
#include "Backend/Libraries.h"

#include <algorithm>

namespace mgpu::backend::cpu {
namespace {

using kernels::Number;
using DenseProduct = kernels::Product;

template <typename T>
using Gemm = void(int order, int leftMode, int rightMode, int m, int n, int k,
                  T alpha, const T *left, int leftStride, const T *right,
                  int rightStride, T beta, T *result, int resultStride);
constexpr int cblasRowMajor = 101, cblasNoTrans = 111, cblasTrans = 112;

/// In elements, for the patches and the sums that are held at once.
constexpr int64_t tileLimit = 1 << 20;

template <typename T>
struct Multiplication {
  /// A row is one position in one image.
  struct Row {
    int64_t n, y, x;
  };

  void run() const {
    const auto &[result, input, filter] = product.operands;
    const int64_t rows = result.sizes[0] * result.sizes[3] * result.sizes[4],
                  columns = filter.sizes[1];
    const int64_t tile =
        std::min(rows, std::max<int64_t>(16, tileLimit / (depth + columns)));
    std::vector<T> patches(tile * depth), sums(tile * columns);
    for (int64_t g = 0; g < result.sizes[1]; ++g) {
      for (int64_t first = 0; first < rows; first += tile) {
        const int64_t count = std::min(tile, rows - first);
        for (int64_t i = 0; i < count; ++i)
          gather(g, rowAt(first + i), &patches[i * depth]);
        gemm(cblasRowMajor, cblasNoTrans,
             weights.isTransposed ? cblasNoTrans : cblasTrans, int(count),
             int(columns), int(depth), 1, patches.data(), int(depth),
             elementsOf(DenseProduct::Filter) + g * filter.strides[0],
             int(weights.leadingStride), 0, sums.data(), int(columns));
        for (int64_t i = 0; i < count; ++i)
          scatter(g, rowAt(first + i), &sums[i * columns]);
      }
    }
  }

  T *elementsOf(DenseProduct::Operand operand) const {
    return elementsAt<T>(addresses.operands[operand]);
  }

  Row rowAt(int64_t number) const {
    const int64_t *sizes = product.operands[DenseProduct::Result].sizes;
    return {number / sizes[4] / sizes[3], number / sizes[4] % sizes[3],
            number % sizes[4]};
  }

  void gather(int64_t g, Row row, T *patch) const {
    const auto &[result, input, filter] = product.operands;
    const auto &[down, across] = product.windows;
    const T *image = elementsOf(DenseProduct::Input) +
                     row.n * input.strides[0] + g * input.strides[1];
    const int64_t taps = filter.sizes[3] * filter.sizes[4];
    for (int64_t tap = 0; tap < taps; ++tap) {
      int64_t y = row.y * down.stride + tap / filter.sizes[4] * down.dilation -
                  down.padding,
              x = row.x * across.stride +
                  tap % filter.sizes[4] * across.dilation - across.padding;
      bool isInside =
          y >= 0 && y < input.sizes[3] && x >= 0 && x < input.sizes[4];
      int64_t pixel = y * input.strides[3] + x * input.strides[4];
      for (int64_t c = 0; c < filter.sizes[2]; ++c)
        patch[c * taps + tap] =
            isInside ? image[pixel + c * input.strides[2]] : 0;
    }
  }

  void scatter(int64_t g, Row row, const T *sums) const {
    const auto &[sizes, strides] = product.operands[DenseProduct::Result];
    T *first = elementsOf(DenseProduct::Result) + row.n * strides[0] +
               g * strides[1] + row.y * strides[3] + row.x * strides[4];
    for (int64_t f = 0; f < sizes[2]; ++f) {
      T &element = first[f * strides[2]];
      element = product.accumulates ? element + sums[f] : sums[f];
    }
  }

  Gemm<T> *gemm;
  DenseProduct product;
  int64_t depth;
  /// With a column for each filter.
  BlasMatrix weights;
  DensePlan::Addresses addresses;
};

/// Adds the bytes of a tensor, in runs that are as long as they can be.
void addRanges(const kernels::Tensor &tensor, Address first,
               size_t elementBytes, std::vector<Range> &all) {
  std::multimap<int64_t, int64_t> sizesByStride;
  for (size_t i = 0; i < std::size(tensor.sizes); ++i) {
    const int64_t stride = tensor.strides[i] * int64_t(elementBytes);
    first += std::min<int64_t>(stride, 0) * (tensor.sizes[i] - 1);
    sizesByStride.emplace(std::abs(stride), tensor.sizes[i]);
  }
  std::vector<Range> runs = {{first, first + elementBytes}};
  for (auto [stride, size] : sizesByStride) {
    const size_t count = runs.size();
    if (count == 1 && size_t(stride) <= runs[0].size())
      runs[0].end += stride * (size - 1);
    else
      for (size_t i = 0; i < count * (size - 1); ++i)
        runs.push_back({runs[i].begin + stride, runs[i].end + stride});
  }
  all.insert(all.end(), runs.begin(), runs.end());
}

template <typename T>
class BlasPlan final : public DensePlan {
public:
  BlasPlan(Context &context, const DenseProduct &asked, const char *function)
      : DensePlan(asked), context(context) {
    static const SharedLibrary library(libraries::openBlas);
    kernels::Tensor &filter = product.operands[DenseProduct::Filter];
    const int64_t depth = filter.sizes[2] * filter.sizes[3] * filter.sizes[4];
    if (std::max(depth, filter.sizes[1]) > INT32_MAX)
      fail(Failure::Unavailable, "one is too large for OpenBLAS");
    std::optional<BlasMatrix> weights = BlasMatrix::of(filter, 2, 1);
    if (!weights || depth != filter.sizes[2]) {
      pack(filter);
      weights = BlasMatrix{/*isTransposed=*/false, depth};
    }
    work = {library.require<Gemm<T>>(function), product, depth, *weights};
  }

  void run(const Addresses &addresses, Stream stream) override {
    Multiplication<T> placed = work;
    placed.addresses = addresses;
    context.submit(
        stream,
        {.chunkCount = 1,
         .run =
             [placed](Chunks &chunks) {
               for (uint64_t begin = 0, end = 0; chunks.claim(begin, end);)
                 placed.run();
             }},
        [&] {
          Footprint footprint(product.isConvolution ? "a convolution"
                                                    : "a matrix product");
          for (size_t i = 0; i < addresses.operands.size(); ++i)
            if (i != DenseProduct::Result || product.accumulates)
              addRanges(product.operands[i], addresses.operands[i], sizeof(T),
                        footprint.reads);
          addRanges(product.operands[DenseProduct::Result],
                    addresses.operands[DenseProduct::Result], sizeof(T),
                    footprint.writes);
          return footprint;
        });
  }

private:
  Context &context;
  Multiplication<T> work{};
};

} // namespace

std::unique_ptr<DensePlan> planDense(Context &context,
                                     const DenseProduct &product) {
  if (product.type == Number::F32)
    return std::make_unique<BlasPlan<float>>(context, product, "cblas_sgemm");
  if (product.type == Number::F64)
    return std::make_unique<BlasPlan<double>>(context, product, "cblas_dgemm");
  fail(Failure::Unavailable, "OpenBLAS has none of f16 or bf16");
}

} // namespace mgpu::backend::cpu
