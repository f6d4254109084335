// What to compile kernels for.

#ifndef MGPU_COMPILER_TARGET_H
#define MGPU_COMPILER_TARGET_H

#include "mgpu/Device.h"

#include <filesystem>
#include <string>
#include <vector>

namespace mgpu::compiler {

enum class Backend { Cuda, Hip, Cpu };

/// As MGPU_BACKEND names it.
const char *nameOf(Backend backend);

/// The sparse products that a device's libraries compute. Each has those before
/// it.
enum class SparseProducts {
  None,
  /// 2:4 products, and those of f32 or f64 with indices of one width, 32 or 64
  /// bits.
  AsCusparse,
  AnyIndices,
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
  /// It was asked for by name, and is not the device at hand.
  bool isNamed = false;
  bool mergesModules = false;
  /// Its kernels get their source lines.
  bool hasLines = false;
  /// They are compiled for MGPU_CHECK.
  bool isChecked = false;

  /// As --chip takes it.
  std::string name() const { return backend == Backend::Cpu ? "cpu" : chip; }
};

/// The newest chip and PTX version that LLVM, the device and its driver share.
/// A device with no name is another process's, and stands for all of its own.
Target chooseTarget(const MgpuDeviceInfo &device, bool mayUseOthers);

/// Chips by name, each with a PTX version that its first drivers take. They
/// share one host program. Throws if LLVM does not know one.
std::vector<Target> chooseTargets(const std::vector<std::string> &chips);

/// The folders in which ROCm is sought.
std::vector<std::filesystem::path> rocmFolders();

/// Points MLIR at a CUDA toolkit, whose libdevice a GPU needs for math, unless
/// the user has. Gives the folder if it did.
std::string findToolkit();

} // namespace mgpu::compiler

#endif
