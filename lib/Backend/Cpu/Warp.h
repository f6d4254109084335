// What shuffles, votes and reductions compute.

#ifndef MGPU_BACKEND_CPU_WARP_H
#define MGPU_BACKEND_CPU_WARP_H

#include "Backend/Cpu/Abi.h"

#include <bit>

namespace mgpu::backend::cpu {

/// Calls `visit` with the number of each bit that is set.
template <typename Visit>
void forEachBit(uint32_t mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1)
    visit(static_cast<uint32_t>(std::countr_zero(mask)));
}

/// Sets the result of each of the lanes in `group`, which have all stopped at
/// the same warp operation.
void exchangeInWarp(Thread *lanes, uint32_t group);

} // namespace mgpu::backend::cpu

#endif
