// The small kernels of the drop-in rows, loaded on one runtime.

#ifndef MGPU_BENCH_DROPIN_KERNELS_H
#define MGPU_BENCH_DROPIN_KERNELS_H

#include "Library.h"

namespace mgpu::bench {

inline constexpr char ptxHeader[] =
    ".version 6.3\n.target sm_75\n.address_size 64\n";

/// Each function queues one launch. `block` is passed and not touched, so that
/// a runtime which reads arguments sees it in use.
class Kernels {
public:
  explicit Kernels(const Runtime &runtime);

  void nop(MgpuStream stream, void *block) const;
  void spin(MgpuStream stream, void *block, uint64_t milliseconds) const;
  /// to[i] = from[i] + 1. `count` is at most 256, or a multiple of it.
  void increment(MgpuStream stream, uint32_t *to, const uint32_t *from,
                 size_t count) const;

private:
  const Runtime &runtime;
  MgpuFunction nopKernel, spinKernel, incrementKernel;
};

} // namespace mgpu::bench

#endif
