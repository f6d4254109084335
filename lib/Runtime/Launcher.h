// Launches kernels, and works out whether the host could notice them. Thread
// safe.

#ifndef MGPU_RUNTIME_LAUNCHER_H
#define MGPU_RUNTIME_LAUNCHER_H

#include "Runtime/HostRegistry.h"
#include "Runtime/Modules.h"
#include "Runtime/TensorMaps.h"

namespace mgpu {

class Launcher {
public:
  Launcher(const Settings &settings, Devices &devices, Scopes &scopes,
           Scheduler &scheduler, Streams &streams, Allocator &allocator,
           HostRegistry &hostRegistry, Modules &modules, TensorMaps &tensorMaps)
      : debug(settings.debug), devices(devices), scopes(scopes),
        scheduler(scheduler), streams(streams), allocator(allocator),
        hostRegistry(hostRegistry), modules(modules), tensorMaps(tensorMaps) {}

  /// `paramCount` is 0 if the caller did not say.
  void launch(const void *function, const backend::Launch &launch, void *stream,
              size_t paramCount = 0);

  /// For one of the runtime's own kernels, whose launch needs no check.
  void launchOwn(const void *function, const backend::Launch &launch,
                 const Target &target, Work work);

  /// Which kernels a fault may have come from, as the end of a message.
  std::string describeSuspects();

private:
  /// Prefetches managed arguments. True if every pointer among the arguments is
  /// known to lead to our own device memory.
  bool examineArguments(const backend::Kernel &kernel,
                        const backend::Launch &launch, const Target &target);

  bool areCallersTensors(std::span<const Address> addresses);

  template <typename Issue>
  void withKernel(const void *function, const backend::Launch &launch,
                  const Target &target, Issue issue);

  const bool debug;
  Devices &devices;
  Scopes &scopes;
  Scheduler &scheduler;
  Streams &streams;
  Allocator &allocator;
  HostRegistry &hostRegistry;
  Modules &modules;
  TensorMaps &tensorMaps;
};

} // namespace mgpu

#endif
