#include "Runtime/Ops/MemRef.h"

#include "Support/Error.h"

#include <algorithm>

namespace mgpu {

/// a * b + c
static int64_t multiplyAdd(int64_t a, int64_t b, int64_t c) {
  int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result) ||
      __builtin_add_overflow(result, c, &result))
    refuse("the memref's offset, sizes and strides overflow 64 bits");
  return result;
}

MemRef::MemRef(int64_t rank, const MgpuMemRef *descriptor, int64_t elementBytes)
    : elementBytes(elementBytes) {
  requireNonNull(descriptor, "the memref descriptor");
  if (rank < 0)
    refuse("the memref's rank is ", rank);
  if (elementBytes <= 0)
    refuse("the memref's element size is ", elementBytes);
  const auto *shape = reinterpret_cast<const int64_t *>(descriptor + 1);
  sizes = {shape, shape + rank};
  strides = {shape + rank, shape + 2 * rank};
  if (std::ranges::any_of(sizes, [](int64_t size) { return size < 0; }))
    refuse("the memref has a negative size: ", join(sizes, " x "));
  base = addressOf(descriptor->aligned);
  first = multiplyAdd(descriptor->offset, elementBytes, base);
}

int64_t MemRef::strideBytes(size_t dimension) const {
  return multiplyAdd(strides[dimension], elementBytes, 0);
}

Range MemRef::span() const {
  if (std::ranges::count(sizes, 0) != 0)
    return {first, first};
  Range span{first, Address(multiplyAdd(1, elementBytes, first))};
  for (size_t i = 0; i < sizes.size(); ++i) {
    // The stride of a size of 1 may be anything.
    if (sizes[i] == 1)
      continue;
    Address &edge = strides[i] < 0 ? span.begin : span.end;
    edge = multiplyAdd(sizes[i] - 1, strideBytes(i), edge);
  }
  return span;
}

} // namespace mgpu
