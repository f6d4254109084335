// What the driver says about device 0, on which every side runs. These
// functions start the driver, so they are for child processes only.

#ifndef MGPU_BENCH_DEVICE_H
#define MGPU_BENCH_DEVICE_H

#include <cstddef>

namespace mgpu::bench {

/// All zero in a build without the CUDA toolkit.
struct Device {
  char name[128];
  /// 90 for sm_90.
  int architecture;
  /// 13000 for CUDA 13.0.
  int cudaVersion;
  size_t totalBytes;
};

Device queryDevice();

/// Counts every process on the device.
size_t queryFreeBytes();

/// Makes the primary context current, until clearContext.
void enterContext();

/// Leaves the thread with no current context, as in a compiled MLIR program.
void clearContext();

/// A CUstream that no runtime made. It enters the context.
void *createDriverStream();

} // namespace mgpu::bench

#endif
