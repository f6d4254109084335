// Arithmetic that compiled kernels call on the host for.

#ifndef MGPU_BACKEND_CPU_JIT_ROUNDING_H
#define MGPU_BACKEND_CPU_JIT_ROUNDING_H

#include <cstdint>

namespace mgpu::backend::cpu::jit {

enum class Rounded : uint32_t { Convert, Add, Multiply, Divide, Root, Fma };

/// Computes in one of the <cfenv> rounding modes, and then rounds to a float if
/// asked. Rounding twice in one direction is the same as rounding once.
double computeRounded(Rounded operation, int mode, int toFloat, double a,
                      double b, double c);

/// The conversions that LLVM expects of a run-time library, which GCC's has
/// only from 13 on. A bfloat comes back in the low half of a float's register.
float floatToBfloat(float value);
float doubleToBfloat(double value);

} // namespace mgpu::backend::cpu::jit

#endif
