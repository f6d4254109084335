// Plain blocks that take nearly all of each device's memory.

#ifndef MGPU_TEST_STRESS_BALLAST_H
#define MGPU_TEST_STRESS_BALLAST_H

#include "Stress/Worker.h"

namespace mgpu::test {

/// While it lives, a call that is out of memory waits and is made again.
class Ballast {
public:
  explicit Ballast(const Setting &setting);
  Ballast(const Ballast &) = delete;
  /// The workers must have freed all that they had.
  ~Ballast();

  /// How often a call has waited, and how often the ballast had to give way.
  static inline std::atomic<uint64_t> waits = 0, reliefs = 0;

private:
  const Setting &setting;
};

} // namespace mgpu::test

#endif
