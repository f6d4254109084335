// What to compile kernels for.

#ifndef MGPU_RUN_TARGET_H
#define MGPU_RUN_TARGET_H

#include "mgpu/Device.h"

#include <string>

namespace mgpu::run {

enum class Backend { Cuda, Hip, Cpu };

/// As MGPU_BACKEND names it.
const char *nameOf(Backend backend);

/// The sparse products that a device's libraries compute.
enum class SparseProducts {
  None,
  /// Of f32 or f64, with any indices.
  AnyIndices,
  /// Of f32 or f64, with indices of one width, 32 or 64 bits; and 2:4 products.
  AsCusparse,
};

struct Target {
  Backend backend;
  /// As cubin-chip and cubin-format take them.
  std::string chip;
  std::string format;
  /// For NVIDIA: a chip that all the devices in use can run, and any with the
  /// instructions that later GPUs lack, such as sm_90a.
  std::string commonChip, specificChip;
  /// As in 90, for sm_90 and for PTX 9.0.
  int architecture = 0, ptxVersion = 0;
  unsigned subgroupSize = 32;
  bool hasRedux = false;
  SparseProducts sparseProducts = SparseProducts::None;
  /// Whether kernels lower to ROCDL rather than to NVVM.
  bool usesRocdl = false;
  /// With ROCDL: the folder with its linker and device libraries.
  std::string rocm;
};

/// The newest chip and PTX version that LLVM, the device and its driver share.
Target chooseTarget(const MgpuDeviceInfo &device, bool mayUseOthers);

/// A chip by name, with a PTX version that its first drivers take. Throws if
/// LLVM knows no such chip.
Target chooseTarget(const std::string &chip);

/// Points MLIR at a CUDA toolkit, whose libdevice a GPU needs for math, unless
/// the user has. Gives the folder if it did.
std::string findToolkit();

} // namespace mgpu::run

#endif
