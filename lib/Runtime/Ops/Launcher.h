// Launches kernels and graphs. Thread safe.

#ifndef MGPU_RUNTIME_OPS_LAUNCHER_H
#define MGPU_RUNTIME_OPS_LAUNCHER_H

#include "Runtime/Ops/TensorMaps.h"

namespace mgpu {

class Launcher {
public:
  Launcher(Resources &resources, const TensorMaps &tensorMaps)
      : resources(resources), tensorMaps(tensorMaps) {}

  /// `paramCount` is 0 if the caller did not say.
  void launch(const void *function, backend::Launch shape, void *stream,
              size_t paramCount = 0);
  void launchGraph(const void *handle, void *stream);

private:
  Resources &resources;
  const TensorMaps &tensorMaps;
};

/// Runs `launch`, and names the kernel and its shape if it fails.
void withKernel(const Settings &settings, const Function &function,
                const backend::Launch &shape, const Device &device,
                absl::FunctionRef<void()> launch);

} // namespace mgpu

#endif
