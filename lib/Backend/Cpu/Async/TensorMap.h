// The CPU device's tensor maps, which hold their description as it was given.

#ifndef MGPU_BACKEND_CPU_ASYNC_TENSORMAP_H
#define MGPU_BACKEND_CPU_ASYNC_TENSORMAP_H

#include "Backend/Cpu/Async/Copy.h"
#include "Backend/TensorMap.h"

namespace mgpu::backend::cpu {

std::unique_ptr<TensorMapEncoder> makeTensorMapEncoder();

/// The box at those coordinates, loaded to or stored from workgroup memory.
/// `offset` is where `shared` lies in that. Fails if the map is none.
AsyncCopy copyOfBox(Address map, std::span<const int32_t> coordinates,
                    Address shared, size_t offset, bool isStore,
                    Reduction reduction);

} // namespace mgpu::backend::cpu

#endif
