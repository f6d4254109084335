// The memory that programs have allocated and not freed. Thread safe, and with
// no need of the GIL.

#ifndef MGPU_PYTHON_ALLOCATIONS_H
#define MGPU_PYTHON_ALLOCATIONS_H

#include <cstdint>
#include <optional>

namespace mgpu::python::allocations {

struct Allocation {
  /// It is the runtime's, and not the C library's.
  bool isBlock;
  /// The number of the call that made it, or whose task did; 0 in a callback.
  uint64_t call;
};

void add(void *memory, Allocation allocation);
/// Forgets it. None if it is not known.
std::optional<Allocation> take(void *memory);
/// Frees what is left of one call's.
void freeAllOf(uint64_t call);

} // namespace mgpu::python::allocations

#endif
