#include "Backend/Cpu/Jit/Rounding.h"

#include <bit>
#include <cfenv>
#include <cmath>

namespace mgpu::backend::cpu::jit {

double computeRounded(Rounded operation, int mode, int toFloat, double a,
                      double b, double c) {
  int callers = std::fegetround();
  std::fesetround(mode);
  // Volatile keeps the arithmetic between the two changes of mode.
  volatile double first = a;
  double x = first;
  double result = operation == Rounded::Convert    ? x
                  : operation == Rounded::Add      ? x + b
                  : operation == Rounded::Multiply ? x * b
                  : operation == Rounded::Divide   ? x / b
                  : operation == Rounded::Root     ? std::sqrt(x)
                                                   : std::fma(x, b, c);
  volatile double rounded = toFloat ? static_cast<float>(result) : result;
  std::fesetround(callers);
  return rounded;
}

float floatToBfloat(float value) {
  auto bits = std::bit_cast<uint32_t>(value);
  constexpr uint32_t quietBit = 0x400000;
  bits = std::isnan(value) ? bits | quietBit : bits + 0x7fff + (bits >> 16 & 1);
  return std::bit_cast<float>(bits >> 16);
}

float doubleToBfloat(double value) {
  // An inexact float that is odd cannot pass for a tie in the second rounding.
  auto narrow = static_cast<float>(value);
  auto bits = std::bit_cast<uint32_t>(narrow);
  if (std::isfinite(narrow) && narrow != value)
    bits = (bits - (std::abs(narrow) > std::abs(value))) | 1;
  return floatToBfloat(std::bit_cast<float>(bits));
}

} // namespace mgpu::backend::cpu::jit
