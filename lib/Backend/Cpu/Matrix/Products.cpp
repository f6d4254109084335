#include "Backend/Cpu/Matrix/Products.h"

#include "Backend/Cpu/Matrix/Fragments.h"
#include "Backend/Cpu/Warp.h"

#include <cfenv>
#include <cmath>
#include <cstring>

namespace mgpu::backend::cpu {

namespace {

/// By rows.
using Values = std::vector<double>;

/// Calls `visit` with the registers of each lane that takes part, each place in
/// them, and the index of that element in the matrix.
template <typename Visit>
void forEachPlace(const Fragment &fragment, const Thread *lanes, uint32_t mask,
                  Visit visit) {
  auto indexOf = [&](char lowest, uint32_t number) {
    return Fragment::pick(fragment.rowBits, lowest, number) * fragment.columns +
           Fragment::pick(fragment.columnBits, lowest, number);
  };
  // Each bit adds the same, whatever the others are.
  auto tabulate = [&](char lowest, uint32_t count) {
    std::array<uint32_t, 128> all;
    all[0] = 0;
    for (uint32_t i = 1; i < count; ++i)
      all[i] = std::has_single_bit(i) ? indexOf(lowest, i)
                                      : all[i & (i - 1)] + all[i & -i];
    return all;
  };
  const auto ofLanes = tabulate('0', warpSize),
             ofPlaces = tabulate('a', fragment.count);
  forEachBit(mask, [&](uint32_t lane) {
    for (uint32_t place = 0; place < fragment.count; ++place)
      visit(operandsOf(lanes[lane]), place, ofLanes[lane] + ofPlaces[place]);
  });
}

Values gather(const Fragment &fragment, const Thread *lanes, uint32_t mask,
              size_t firstByte) {
  Values values(size_t{fragment.rows} * fragment.columns);
  forEachPlace(fragment, lanes, mask,
               [&](Operands &operands, uint32_t place, uint32_t index) {
                 values[index] = loadElement(
                     fragment.type, operands.registers() + firstByte, place);
               });
  return values;
}

void scatter(const Values &values, const Form &form, const Thread *lanes,
             uint32_t mask) {
  forEachPlace(fragmentOf(form, 'd'), lanes, mask,
               [&](Operands &operands, uint32_t place, uint32_t index) {
                 storeElement(form.d, operands.registers(), place,
                              values[index], form.saturates);
               });
}

/// Puts the stored half of A where its metadata says.
Values expand(const Values &stored, const Form &form, const Thread *lanes) {
  Fragment metadata = fragmentOf(form, 'e');
  metadata.count = 8;
  // The selector stands for the lane bits that the layout leaves free.
  const uint32_t sharers =
      metadata.rows * metadata.columns / metadata.count / 8;
  const uint64_t selector = operandsOf(*lanes).scalars[Operands::Selector];
  const uint32_t mask = 0x11111111U * ((1U << sharers) - 1)
                        << selector * sharers % 4;
  const uint32_t group = form.k / metadata.columns;
  Values dense(2 * stored.size());
  forEachPlace(
      metadata, lanes, mask,
      [&](Operands &operands, uint32_t place, uint32_t index) {
        const uint64_t units =
            operands.scalars[Operands::Metadata] >> 4 * place;
        for (uint32_t i = 0; i < group / 2; ++i) {
          const uint32_t unit = units >> i * 4 / group * 2 & 3;
          dense[index * group + unit * group / 4 + (group == 8 ? i % 2 : 0)] +=
              stored[index * group / 2 + i];
        }
      });
  return dense;
}

/// Not inlined, so that no step leaves the rounding mode that it is called in.
[[gnu::noinline]] void addProduct(Values &sums, const double *a,
                                  const Values &b, const Form &form) {
  const size_t n = form.n, k = form.k;
  for (size_t row = 0; row < sums.size() / n; ++row) {
    double *__restrict sum = &sums[row * n];
    for (size_t i = 0; i < k; ++i) {
      const double left = a[row * k + i], *__restrict right = &b[i * n];
      if (form.isXor || form.a == Element::F64) {
        for (size_t j = 0; j < n; ++j)
          sum[j] = form.isXor ? sum[j] + (left != right[j])
                              : std::fma(left, right[j], sum[j]);
        continue;
      }
      // In eights, which compilers vectorise.
      for (size_t j = 0; j < n; j += 8)
        for (size_t lane = 0; lane < 8; ++lane)
          sum[j + lane] += left * right[j + lane];
    }
  }
}

void multiply(const Form &form, const Thread *lanes, uint32_t mask) {
  const Fragment ofA = fragmentOf(form, 'a'), ofB = fragmentOf(form, 'b');
  Values a = gather(ofA, lanes, mask, /*firstByte=*/0);
  if (form.isSparse)
    a = expand(a, form, lanes);
  const Values b = gather(ofB, lanes, mask, ofA.bytes);
  Values sums =
      gather(fragmentOf(form, 'c'), lanes, mask, ofA.bytes + ofB.bytes);
  constexpr int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  const int usual = std::fegetround();
  std::fesetround(modes[form.rounding]);
  addProduct(sums, a.data(), b, form);
  std::fesetround(usual);
  scatter(sums, form, lanes, mask);
}

/// Between the rows of 8 x 8 matrices, one in each lane, and their fragments.
void moveMatrices(const Form &form, const Thread *lanes) {
  using Eight = std::array<uint16_t, 8>;
  std::array<Eight, warpSize> before, after{};
  for (uint32_t lane = 0; lane < warpSize; ++lane)
    std::memcpy(&before[lane], operandsOf(lanes[lane]).registers(),
                sizeof(Eight));
  for (uint32_t lane = 0; lane < warpSize; ++lane) {
    for (uint32_t place = 0; place < 2U * form.m; ++place) {
      uint32_t row = lane / 4, column = lane % 4 * 2 + place % 2;
      if (form.transposesA)
        std::swap(row, column);
      row += place / 2 * 8;
      if (form.kind == Form::LoadMatrix)
        after[lane][place] = before[row][column];
      else
        after[row][column] = before[lane][place];
    }
  }
  for (uint32_t lane = 0; lane < warpSize; ++lane)
    std::memcpy(operandsOf(lanes[lane]).registers(), &after[lane],
                sizeof(Eight));
}

/// Element (row, depth) is at `row * rowStride + depth * depthStride`.
Values read(const SharedMatrix &matrix, const char *shared, size_t rowStride,
            size_t depthStride, double scale) {
  const size_t count =
      SharedMatrix::chunkBytes * 8 / formatOf(matrix.type).bits;
  Values values(matrix.rows * count * 2);
  matrix.forEachChunk([&](size_t offset, uint32_t row, uint32_t depth) {
    for (size_t i = 0; i < count; ++i)
      values[row * rowStride + depth * depthStride +
             i * (matrix.isTransposed ? rowStride : depthStride)] =
          scale * loadElement(matrix.type, shared + offset, i);
  });
  return values;
}

} // namespace

void runInWarp(const Thread *lanes) {
  const Form &form = *operandsOf(*lanes).form;
  if (form.kind == Form::LoadMatrix || form.kind == Form::StoreMatrix)
    return moveMatrices(form, lanes);
  if (!isOfQuadPairs(form))
    return multiply(form, lanes, /*mask=*/~0U);
  for (int pair = 0; pair < 4; ++pair)
    multiply(form, lanes, 0x000f000fU << 4 * pair);
}

void SharedMatrix::forEachChunk(
    absl::FunctionRef<void(size_t, uint32_t, uint32_t)> visit) const {
  auto field = [&](int shift) {
    return (descriptor >> shift & 0x3fff) * chunkBytes;
  };
  const size_t start = field(0), leading = field(16), stride = field(32),
               baseOffset = descriptor >> 49 & 7;
  const size_t width = std::array{16, 128, 64, 32}[descriptor >> 62];
  const bool isSwizzled = width != chunkBytes;
  const uint32_t count = chunkBytes * 8 / formatOf(type).bits;
  for (uint32_t row = 0; row < rows; row += isTransposed ? count : 1) {
    for (uint32_t depth = 0; depth < 2 * count;
         depth += isTransposed ? 1 : count) {
      const size_t along = row / count * chunkBytes;
      const size_t offset =
          isTransposed
              ? along % width +
                    along / width * (isSwizzled ? leading : stride) +
                    depth % 8 * width +
                    depth / 8 * (isSwizzled ? stride : leading)
              : row % 8 * width + row / 8 * stride +
                    depth / count * (isSwizzled ? chunkBytes : leading);
      visit(swizzle(start + offset, width, baseOffset), row, depth);
    }
  }
}

std::vector<SharedMatrix> sharedMatricesOf(const Operands &operands) {
  const Form &form = *operands.form;
  const uint64_t *scalars = operands.scalars;
  std::vector<SharedMatrix> all = {{scalars[Operands::DescriptorB], form.n,
                                    form.b,
                                    scalars[Operands::TransposesB] != 0}};
  if (!form.hasAInRegisters)
    all.push_back({scalars[Operands::DescriptorA], form.m, form.a,
                   scalars[Operands::TransposesA] != 0});
  return all;
}

void multiplyInWarpgroup(const Thread *threads, const char *shared) {
  const Operands &first = operandsOf(*threads);
  const Form &form = *first.form;
  const std::vector<SharedMatrix> matrices = sharedMatricesOf(first);
  const bool negates = (int32_t(first.scalars[Operands::ScaleA]) < 0) !=
                       (int32_t(first.scalars[Operands::ScaleB]) < 0);
  const Values b =
      read(matrices[0], shared, /*rowStride=*/1, form.n, negates ? -1 : 1);
  Values a = form.hasAInRegisters ? Values()
                                  : read(matrices[1], shared, form.k,
                                         /*depthStride=*/1, /*scale=*/1);
  const Fragment ofSums = fragmentOf(form, 'c');
  for (size_t warp = 0; warp < 4; ++warp) {
    const Thread *lanes = threads + warp * warpSize;
    Values sums = operandsOf(*lanes).scalars[Operands::ScaleD]
                      ? gather(ofSums, lanes, ~0U, /*firstByte=*/0)
                      : Values(size_t{ofSums.rows} * form.n);
    if (form.hasAInRegisters)
      a = gather(fragmentOf(form, 'a'), lanes, ~0U, ofSums.bytes);
    addProduct(sums, &a[form.hasAInRegisters ? 0 : warp * ofSums.rows * form.k],
               b, form);
    scatter(sums, form, lanes, ~0U);
  }
}

} // namespace mgpu::backend::cpu
