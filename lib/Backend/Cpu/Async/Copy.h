// A copy that a kernel has begun, and that has not taken effect yet.

#ifndef MGPU_BACKEND_CPU_ASYNC_COPY_H
#define MGPU_BACKEND_CPU_ASYNC_COPY_H

#include "Backend/Cpu/Check/ThreadOrder.h"
#include "Backend/Cpu/Elements.h"

namespace mgpu::backend::cpu {

struct AsyncCopy {
  /// Its addresses are those that the kernel knows.
  struct Piece {
    Address to;
    /// 0 to fill it.
    Address from;
    uint32_t bytes;
  };

  void run() const;
  /// From now on its source may change. For a store, which has no fill.
  void keepSource();

  /// What the pieces are offsets from.
  Address toRoot = 0, fromRoot = 0;
  std::vector<Piece> pieces;
  Reduction reduction = Reduction::None;
  Element type = Element::U8;
  bool fillsWithNan = false, flushesToZero = false;
  Site site{};
  std::vector<char> source;
  /// With MGPU_CHECK, its reads, and all its accesses.
  Clock read, done;
};

} // namespace mgpu::backend::cpu

#endif
