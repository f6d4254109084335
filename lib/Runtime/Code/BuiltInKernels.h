// The runtime's own kernels, each of which is loaded when it is first used.
// Thread safe.

#ifndef MGPU_RUNTIME_CODE_BUILTINKERNELS_H
#define MGPU_RUNTIME_CODE_BUILTINKERNELS_H

#include "Kernels/Images.h"
#include "Runtime/Code/Modules.h"

namespace mgpu {

class BuiltInKernels {
public:
  explicit BuiltInKernels(Modules &modules) : modules(modules) {}

  Modules::Kernel get(kernels::Family family, uint32_t variant, Device &device);
  /// Loads a small kernel, if the build has any, to start the compiler.
  void warmUp(Device &device);

  size_t moduleCount() const { return loadedCount; }

private:
  using Functions =
      std::array<std::array<std::atomic<void *>, kernels::widestUnit + 1>,
                 kernels::familyCount>;

  void *load(kernels::Family family, uint32_t variant, const Device &device);

  Modules &modules;
  /// Devices of different kinds need different images.
  PerDevice<Functions> functions{};
  std::atomic<size_t> loadedCount = 0;
  Mutex mutex;
  /// By the image's address.
  std::map<const char *, void *> loaded ABSL_GUARDED_BY(mutex);
};

} // namespace mgpu

#endif
