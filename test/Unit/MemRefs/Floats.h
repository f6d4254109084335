// Floats of each MgpuElementType, as bits.

#ifndef MGPU_TEST_UNIT_MEMREFS_FLOATS_H
#define MGPU_TEST_UNIT_MEMREFS_FLOATS_H

#include "mgpu/MemRef.h"

#include <bit>
#include <cmath>

namespace mgpu::test {

constexpr int64_t sizeOfType[] = {1, 2, 4, 8, 2, 2, 4, 8};

/// Exact for 0, infinities, NaN, and normal numbers that the type can hold.
inline uint64_t encode(int type, double value) {
  if (type == MGPU_TYPE_F64)
    return std::bit_cast<uint64_t>(value);
  auto bits = std::bit_cast<uint32_t>(float(value));
  if (type != MGPU_TYPE_F16)
    return type == MGPU_TYPE_F32 ? bits : bits >> 16;
  uint32_t sign = bits >> 31 << 15, rest = (bits & 0x7fffffff) >> 13;
  return sign | (value == 0              ? 0
                 : !std::isfinite(value) ? rest & 0x7fff
                                         : rest - (112 << 10));
}

} // namespace mgpu::test

#endif
