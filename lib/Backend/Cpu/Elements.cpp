#include "Backend/Cpu/Elements.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace mgpu::backend::cpu {

static uint64_t lowBits(int count) {
  return count == 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

double decode(Element type, uint64_t bits) {
  const auto &[name, width, exponentBits, mantissaBits] = formatOf(type);
  if (!isFloat(type))
    return isSigned(type)
               ? double(int64_t(bits << (64 - width)) >> (64 - width))
               : double(bits & lowBits(width));
  if (type == Element::F64)
    return std::bit_cast<double>(bits);
  // With a float's sign and mantissa, only the exponent's bias is left to mend.
  const auto top = uint32_t(bits << (32 - width)) &
                   ~uint32_t(lowBits(31 - exponentBits - mantissaBits));
  if (exponentBits == 8)
    return std::bit_cast<float>(top);
  const uint32_t magnitude = (top & INT32_MAX) >> (8 - exponentBits);
  const uint32_t infinity = lowBits(exponentBits) << 23;
  double value = std::bit_cast<double>(uint64_t{magnitude} << 29);
  if (type == Element::E4M3 ? (bits & 0x7f) == 0x7f : magnitude > infinity)
    value = NAN;
  else if (type != Element::E4M3 && magnitude == infinity)
    value = INFINITY;
  else
    value *= exponentBits == 5 ? 0x1p1008 : 0x1p1016;
  return top >> 31 ? -value : value;
}

uint64_t encode(Element type, double value, Fit fit, bool saturates) {
  const auto &[name, width, exponentBits, mantissaBits] = formatOf(type);
  if (!isFloat(type))
    return uint64_t(int64_t(
               saturates ? std::clamp<double>(value, INT32_MIN, INT32_MAX)
                         : value)) &
           lowBits(width);
  if (type == Element::F64)
    return std::bit_cast<uint64_t>(value);
  const int unused = width - 1 - exponentBits - mantissaBits;
  const uint64_t nan = lowBits(exponentBits + mantissaBits);
  if (std::isnan(value))
    return nan << unused;
  if (type == Element::F32 && fit == Fit::Nearest)
    return std::bit_cast<uint32_t>(float(value));
  const uint64_t beyond =
      type == Element::E4M3 ? nan : lowBits(exponentBits) << mantissaBits;
  uint64_t magnitude = beyond;
  if (std::isfinite(value)) {
    const int lowest = 2 - (1 << (exponentBits - 1)),
              exponent = std::max(std::ilogb(value), lowest);
    const double steps = std::ldexp(std::abs(value), mantissaBits - exponent);
    // A carry out of the mantissa goes into the exponent.
    magnitude = (uint64_t(exponent - lowest) << mantissaBits) +
                uint64_t(fit == Fit::Nearest       ? std::nearbyint(steps)
                         : fit == Fit::NearestAway ? std::round(steps)
                                                   : steps);
    saturates |= fit == Fit::TowardZero;
  }
  return uint64_t{std::signbit(value)} << (width - 1) |
         std::min(magnitude, beyond - saturates) << unused;
}

double loadElement(Element type, const char *elements, size_t index) {
  const size_t width = formatOf(type).bits;
  auto load = [&]<typename Bits>(Bits bits) {
    std::memcpy(&bits, elements + index * sizeof bits, sizeof bits);
    return bits;
  };
  if (type == Element::F32)
    return load(0.0F);
  return decode(type, width == 64   ? load(uint64_t{})
                      : width == 32 ? load(uint32_t{})
                      : width == 16 ? load(uint16_t{})
                                    : uint8_t(elements[index * width / 8]) >>
                                          index * width % 8);
}

void storeElement(Element type, char *elements, size_t index, double value,
                  bool saturates) {
  const uint64_t bits = encode(type, value, Fit::Nearest, saturates);
  const size_t bytes = formatOf(type).bits / 8;
  std::memcpy(elements + index * bytes, &bits, bytes);
}

} // namespace mgpu::backend::cpu
