// Launches the runtime's own kernels, each of which is loaded when it is first
// used. Thread safe.

#ifndef MGPU_RUNTIME_MEMREFS_OWNKERNELS_H
#define MGPU_RUNTIME_MEMREFS_OWNKERNELS_H

#include "Kernels/Images.h"
#include "Runtime/Launcher.h"
#include "Runtime/MemRefs/Planner.h"

namespace mgpu::memrefs {

class OwnKernels {
public:
  OwnKernels(Modules &modules, Launcher &launcher)
      : modules(modules), launcher(launcher) {}

  void launch(Plan plan, const Target &target, const Work &work);
  /// The layout is simplified, and of any size.
  void launch(const Operation &operation, const Layout &layout,
              const Target &target, const Work &work);
  /// Loads a small kernel, if the build has any, to start the compiler.
  void warmUp(Device &device);

private:
  using Functions =
      std::array<std::array<std::atomic<void *>, kernels::widestUnit + 1>,
                 kernels::familyCount>;

  void *functionOf(const Plan &plan, const Device &device);

  Modules &modules;
  Launcher &launcher;
  std::mutex mutex;
  /// By the image's address.
  std::map<const char *, void *> loaded;
  /// Devices of different kinds need different images.
  PerDevice<Functions> functions{};
};

} // namespace mgpu::memrefs

#endif
