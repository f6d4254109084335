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
      : debug(settings.debug),
        lowestMapping(settings.defersWaits ? 1 << 16 : 1 << 30),
        devices(devices), scopes(scopes), scheduler(scheduler),
        streams(streams), allocator(allocator), hostRegistry(hostRegistry),
        modules(modules), tensorMaps(tensorMaps) {}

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

  /// `when` is "before" or "after".
  void inspectArguments(const void *function, const backend::Launch &launch,
                        const Target &target, const char *when);
  template <typename Visit>
  void forEachAddress(const std::vector<size_t> &paramSizes,
                      const backend::Launch &launch, Visit visit);
  bool mayBeAddress(uint64_t word) const;
  bool areCallersTensors(std::span<const Address> addresses);

  template <typename Issue>
  void withKernel(const void *function, const backend::Launch &launch,
                  const Target &target, Issue issue);

  const bool debug;
  /// Asking whether a small number is an address takes a system call. The
  /// system itself maps nothing below 1 GiB, even for MAP_32BIT; a deferred
  /// wait must also heed what a program has mapped at an address of its choice.
  const Address lowestMapping;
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
