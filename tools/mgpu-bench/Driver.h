// Direct calls of the CUDA driver, which is loaded on first use.

#ifndef MGPU_BENCH_DRIVER_H
#define MGPU_BENCH_DRIVER_H

#include "Device.h"

#include <cuda.h>

/// Calls a driver function, and throws if it fails. Each call site looks its
/// function up once.
#define MGPU_CU(name, ...)                                                     \
  do {                                                                         \
    static const auto entry =                                                  \
        reinterpret_cast<decltype(&(name))>(getDriverFunction(#name));         \
    if (CUresult status = entry(__VA_ARGS__))                                  \
      throwDriverError(#name, status);                                         \
  } while (false)

namespace mgpu::bench {

/// Null if the driver lacks the function.
void *findDriverFunction(const char *name);
void *getDriverFunction(const char *name);
[[noreturn]] void throwDriverError(const char *name, CUresult status);

} // namespace mgpu::bench

#endif
