#include "Runtime/Ops/Dense/Shapes.h"

#include "mgpu/Dense.h"

namespace mgpu::dense {

using kernels::Number;

/// So that no position overflows.
static constexpr int64_t largestWindow = INT32_MAX;

static Number readType(int32_t type) {
  if (type < MGPU_TYPE_F16 || type > MGPU_TYPE_F64)
    refuse("the type ", type, " is not MGPU_TYPE_F16, BF16, F32 or F64");
  return Number(type);
}

const char *Shapes::nameOf(size_t operand) const {
  constexpr const char *names[][Product::OperandCount] = {
      {"the destination", "the left source", "the right source"},
      {"the destination", "the input", "the filter"}};
  return names[product.isConvolution][operand];
}

Shapes::Shapes(const Call &call) {
  product.type = readType(call.type);
  product.resultType = readType(call.resultType);
  if (product.resultType != product.type &&
      (product.resultType != Number::F32 || product.type == Number::F64))
    refuse("the destination must have the sources' type, or f32 if theirs is "
           "narrower");
  if (call.flags & ~(MGPU_DENSE_ACCUMULATE | MGPU_DENSE_TF32))
    refuse("the flags ", call.flags, " are no sum of MgpuDenseFlag");
  product.accumulates = call.flags & MGPU_DENSE_ACCUMULATE;
  product.mayUseTf32 = call.flags & MGPU_DENSE_TF32;
  product.isConvolution = call.windows.has_value();
  for (auto [rank, descriptor] : call.operands) {
    const size_t operand = memrefs.size();
    if (call.windows ? rank != 4 : rank != 2 && rank != 3)
      refuse(nameOf(operand), " has rank ", rank, ", not ",
             call.windows ? "4" : "2 or 3");
    memrefs.push_back(withContext(
        [&] {
          return MemRef(rank, descriptor, bytesOf(product.typeOf(operand)));
        },
        [&] { return nameOf(operand); }));
    memrefs::checkShapes(memrefs.back().sizes, memrefs.back().sizes,
                         memrefs.back().elementBytes);
  }
  if (call.windows)
    std::ranges::copy(*call.windows, product.windows);
  call.windows ? readImages() : readMatrices();
  // Such a stride may be anything, and would tell equal products apart.
  for (auto &[sizes, strides] : product.operands)
    for (size_t i = 0; i < std::size(sizes); ++i)
      strides[i] = sizes[i] == 1 ? 0 : strides[i];
}

void Shapes::refuseShapes(const std::string &why) const {
  std::string shapes;
  for (size_t i = 0; i < memrefs.size(); ++i)
    shapes += concat(i == 0 ? "" : ", ", nameOf(i), " is [",
                     join(memrefs[i].sizes, " x "), "]");
  refuse("the shapes do not fit (", shapes, "): ", why);
}

void Shapes::readMatrices() {
  const int64_t batch = memrefs[0].sizes.size() == 3 ? memrefs[0].sizes[0] : 1;
  // Takes the places of the batch, the rows and the columns.
  auto read = [&](Product::Operand operand, std::array<int, 3> places) {
    const MemRef &memref = memrefs[operand];
    kernels::Tensor &tensor = product.operands[operand];
    tensor = {{1, 1, 1, 1, 1}, {}};
    tensor.sizes[places[0]] = batch;
    for (size_t i = 0, rank = memref.sizes.size(); i < rank; ++i) {
      tensor.sizes[places[3 - rank + i]] = memref.sizes[i];
      tensor.strides[places[3 - rank + i]] = memref.strides[i];
    }
    if (tensor.sizes[places[0]] != batch)
      refuseShapes("the batches differ");
  };
  read(Product::Result, {1, 0, 2});
  read(Product::Input, {1, 0, 2});
  read(Product::Filter, {0, 2, 1});
  const auto &[result, input, filter] = product.operands;
  if (input.sizes[2] != filter.sizes[2])
    refuseShapes("the left source needs a column for each row of the right");
  if (result.sizes[0] != input.sizes[0] || result.sizes[2] != filter.sizes[1])
    refuseShapes(concat("the product has ", input.sizes[0], " rows and ",
                        filter.sizes[1], " columns"));
}

void Shapes::readImages() {
  const auto result = memrefs[Product::Result].sizes,
             input = memrefs[Product::Input].sizes,
             filter = memrefs[Product::Filter].sizes;
  const int64_t groups =
      filter[0] == 0 || filter[1] == 0 ? 1 : input[1] / filter[1];
  if (filter[0] != 0 && (groups == 0 || groups * filter[1] != input[1] ||
                         filter[0] % groups != 0))
    refuseShapes("the channels and the filters do not divide into groups");
  std::array<int64_t, 4> expected{input[0], filter[0]};
  for (size_t i : {2, 3}) {
    const auto [stride, dilation, padding] = product.windows[i - 2];
    if (std::min({stride, dilation, padding + 1, filter[i]}) < 1 ||
        std::max({stride, dilation, padding, filter[i]}) > largestWindow)
      refuse(
          "strides, dilations and the filter's height and width must be from "
          "1 to ",
          largestWindow, ", and paddings from 0");
    int64_t room = input[i] + 2 * padding - (filter[i] - 1) * dilation - 1;
    expected[i] = room < 0 ? 0 : room / stride + 1;
  }
  if (!std::ranges::equal(result, expected))
    refuseShapes(concat("the convolution gives [", join(expected, " x "), "]"));
  for (size_t operand = 0; operand < memrefs.size(); ++operand) {
    const MemRef &memref = memrefs[operand];
    auto &[sizes, strides] = product.operands[operand];
    const size_t split = operand == Product::Filter ? 0 : 1;
    for (size_t i = 0; i < 4; ++i) {
      sizes[i + (i >= split)] = memref.sizes[i];
      strides[i + (i >= split)] = memref.strides[i];
    }
    sizes[split] = groups;
    sizes[split + 1] /= groups;
    strides[split] = int64_t(uint64_t(strides[split + 1]) * sizes[split + 1]);
  }
}

} // namespace mgpu::dense
