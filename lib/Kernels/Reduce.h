// Combines a source into a destination, element by element.

#ifndef MGPU_KERNELS_REDUCE_H
#define MGPU_KERNELS_REDUCE_H

#include "Kernels/Walk.h"

namespace mgpu::kernels {

/// Integers are unsigned, so that they wrap.
template <Number Type>
using Element = Choose<
    Type == Number::F16, _Float16,
    Choose<Type == Number::BF16, __bf16,
           Choose<Type == Number::F32, float,
                  Choose<Type == Number::F64, double, Bits<bytesOf(Type)>>>>>;

template <Reduction How, typename T>
T combine(T a, T b) {
  using enum Reduction;
  constexpr bool isFloat = __is_floating_point(T);
  // Wide enough that rounding twice does no harm.
  using Wide = Choose<isFloat, Choose<sizeof(T) == 8, double, float>,
                      Choose<sizeof(T) == 8, uint64_t, uint32_t>>;
  if constexpr (How == Add) {
    return T(Wide(a) + Wide(b));
  } else if constexpr (How == Multiply) {
    return T(Wide(a) * Wide(b));
  } else if constexpr (isFloat) {
    // NaN wins, and -0 is below 0, so that the order does not matter.
    Wide x = a, y = b;
    bool isBelow = x == y ? __builtin_signbit(x) : x < y;
    return __builtin_isnan(x) ||
                   (!__builtin_isnan(y) && isBelow == (How == Min))
               ? a
               : b;
  } else {
    using Compared = Choose<How == Min || How == Max, __make_signed(T), T>;
    return (Compared(a) < Compared(b)) == (How == Min || How == UMin) ? a : b;
  }
}

template <Reduction How, typename T>
void combineAtomically(uint64_t address, T value) {
  using enum Reduction;
  constexpr int relaxed = __ATOMIC_RELAXED, device = __MEMORY_SCOPE_DEVICE;
  constexpr bool isWord = sizeof(T) >= 4;
  if constexpr (How == Add && (isWord || __is_same(T, _Float16))) {
    __scoped_atomic_fetch_add(at<T>(address), value, relaxed, device);
  } else if constexpr (How != Multiply && isWord && !__is_floating_point(T)) {
    using Compared = Choose<How == Min || How == Max, __make_signed(T), T>;
    if constexpr (How == Min || How == UMin)
      __scoped_atomic_fetch_min(at<Compared>(address), value, relaxed, device);
    else
      __scoped_atomic_fetch_max(at<Compared>(address), value, relaxed, device);
  } else {
    using Raw = Bits<sizeof(T)>;
    Raw seen = __scoped_atomic_load_n(at<Raw>(address), relaxed, device);
    while (!__scoped_atomic_compare_exchange_n(
        at<Raw>(address), &seen,
        __builtin_bit_cast(Raw,
                           combine<How>(__builtin_bit_cast(T, seen), value)),
        /*weak=*/false, relaxed, relaxed, device)) {
    }
  }
}

/// Calls `action` with the reduction as its template argument.
template <typename T, typename Action>
void withReduction(Reduction how, Action action) {
  using enum Reduction;
  if (how == Add)
    action.template operator()<Add>();
  else if (how == Multiply)
    action.template operator()<Multiply>();
  else if (how == Min)
    action.template operator()<Min>();
  else if (how == Max || __is_floating_point(T))
    action.template operator()<Max>();
  else if (how == UMin)
    action.template operator()<UMin>();
  else
    action.template operator()<UMax>();
}

template <typename T, uint32_t UnitBytes, bool IsAtomic>
void reduce(const Arguments &arguments) {
  constexpr uint32_t count = unitsPerThread(Family::Reduce, UnitBytes);
  constexpr uint32_t lanes = UnitBytes / sizeof(T);
  using Unit = Vector<T, lanes>;
  if (threadInGrid() >= arguments.walk.count)
    return;
  Units<count> units(arguments);
  units.follow(Destination, arguments.indexing);
  auto to = [&](uint32_t k) { return units.template in<Unit>(Destination, k); };
  Unit given[count], held[count];
  MGPU_EACH(k, count) {
    if (units.exists[k])
      given[k] = *units.template in<Unit>(Source, k);
    if (units.exists[k] && !IsAtomic)
      held[k] = *to(k);
  }
  withReduction<T>(arguments.reduction, [&]<Reduction How> {
    MGPU_EACH(k, count) {
      if (!units.exists[k])
        continue;
      if constexpr (IsAtomic) {
        combineAtomically<How, T>(reinterpret_cast<uint64_t>(to(k)),
                                  given[k][0]);
      } else {
        MGPU_EACH(i, lanes) {
          held[k][i] = combine<How, T>(held[k][i], given[k][i]);
        }
        *to(k) = held[k];
      }
    }
  });
}

} // namespace mgpu::kernels

#endif
