#include "Runtime/Launcher.h"

#include "Runtime/LaunchLimits.h"

#include <cstdio>
#include <set>
#include <sys/auxv.h>
#include <utility>

namespace mgpu {

/// Tells addresses from sizes, strides and doubles, and errs toward addresses.
bool Launcher::mayBeAddress(uint64_t word) const {
  if (word >> 32 != 0)
    return word >> 57 == 0;
  if (word >= lowestMapping)
    return isMapped(word);
  // An executable that is not position independent lives this low.
  static const Address programStart = roundDown(getauxval(AT_PHDR), pageSize());
  return word >= programStart && word < addressOf(sbrk(0));
}

template <typename Visit>
void Launcher::forEachAddress(const std::vector<size_t> &paramSizes,
                              const backend::Launch &launch, Visit visit) {
  void **param = launch.params;
  Address previous = 0;
  for (size_t size : paramSizes) {
    const char *bytes = static_cast<const char *>(*param++);
    if (!bytes)
      refuse("the pointer to argument ", param - launch.params - 1, " is null");
    for (size_t at = 0; at + sizeof(Address) <= size; at += sizeof(Address)) {
      Address word = 0;
      std::memcpy(&word, bytes + at, sizeof word);
      // A memref holds the same pointer twice.
      if (std::exchange(previous, word) != word && mayBeAddress(word))
        visit(word);
    }
  }
}

MGPU_ASIDE void Launcher::inspectArguments(const void *function,
                                           const backend::Launch &launch,
                                           const Target &target,
                                           const char *when) {
  Modules::Kernel kernel = modules.kernel(function, target.device);
  if (!kernel.code.paramSizes || launch.extra || isEmpty(launch) ||
      !isRunning(target))
    return;
  std::vector<Address> addresses;
  forEachAddress(*kernel.code.paramSizes, launch,
                 [&](Address address) { addresses.push_back(address); });
  withoutRetry([&] {
    Checker::report(allocator.checker->inspect(addresses),
                    concat(", ", when, " kernel '", kernel.function.name, "'"));
  });
}

/// Whoever pushed a stream orders its own device memory on that stream.
MGPU_ASIDE bool
Launcher::areCallersTensors(std::span<const Address> addresses) {
  const Scope *scope = scopes.own();
  return scope && scope->kind == Scope::Pushed && !scope->target.capture &&
         std::ranges::all_of(addresses, [&](Address address) {
           return devices.platform().describe(address).kind ==
                  backend::MemoryKind::Device;
         });
}

bool Launcher::examineArguments(const backend::Kernel &kernel,
                                const backend::Launch &launch,
                                const Target &target) {
  if (!kernel.paramSizes || launch.extra)
    return false;
  bool anyManaged = allocator.hasManagedBlocks();
  bool onDevice = !allocator.hasVisibleBlocks();
  std::array<Address, 32> batch;
  size_t count = 0;
  auto examineBatch = [&] {
    std::span addresses(batch.data(), std::exchange(count, 0));
    if (target.capture)
      allocator.hold(addresses, target.capture->holdings);
    else if (anyManaged)
      allocator.prefetch(addresses, target);
    onDevice = onDevice && (allocator.allOnDevice(addresses) ||
                            (!target.lane && areCallersTensors(addresses)));
  };

  forEachAddress(*kernel.paramSizes, launch, [&](Address address) {
    batch[count++] = address;
    if (count == batch.size())
      examineBatch();
  });
  if (count != 0)
    examineBatch();
  return onDevice;
}

template <typename Issue>
void Launcher::withKernel(const void *function, const backend::Launch &launch,
                          const Target &target, Issue issue) {
  Modules::Kernel kernel = modules.kernel(function, target.device);
  auto subject = [&] {
    return concat("kernel '", kernel.function.name, "' on device ",
                  target.device.info.ordinal, " (", describe(launch), ")");
  };
  if (debug)
    std::fprintf(stderr, "mgpu: launch %s\n", subject().c_str());
  naming([&] { issue(kernel); }, [&] { return "cannot launch " + subject(); });
}

void Launcher::launch(const void *function, const backend::Launch &launch,
                      void *stream, size_t paramCount) {
  requireNonNull(function, "the function");
  Target target = streams.resolve(stream);
  withKernel(function, launch, target, [&](Modules::Kernel kernel) {
    checkLaunch(launch, paramCount, kernel.code, target.device.info);
    if (isEmpty(launch))
      return;
    // Or else the kernel would be blamed for earlier damage.
    if (allocator.checker) [[unlikely]]
      inspectArguments(function, launch, target, "before");
    HostRegistry::Hold hold = hostRegistry.holdIfInUse();
    // While any memory exists that others can see, a pointer to it may be
    // stored anywhere.
    bool unseen = examineArguments(kernel.code, launch, target) && !hold &&
                  !kernel.function.module.mayPrint &&
                  !tensorMaps.reachOutside();
    bool isPlain = !launch.cooperative && !launch.hasClusters();
    scheduler.submit(target,
                     {.hostVisible = !unseen,
                      .inDoubt = !kernel.function.isSelfContained,
                      .kernel = function,
                      .code = isPlain ? &kernel.code : nullptr,
                      .launch = &launch,
                      .name = kernel.function.name.c_str()},
                     [&] { kernel.code.launch(launch, target.handle); });
  });
  if (allocator.checker) [[unlikely]]
    inspectArguments(function, launch, target, "after");
}

void Launcher::launchOwn(const void *function, const backend::Launch &launch,
                         const Target &target, Work work) {
  work.kernel = function;
  withKernel(function, launch, target, [&](Modules::Kernel kernel) {
    scheduler.submit(target, work.named(kernel.function.name.c_str()),
                     [&] { kernel.code.launch(launch, target.handle); });
  });
}

std::string Launcher::describeSuspects() {
  std::set<std::string> names;
  bool others = false;
  for (const void *function : scheduler.unfinishedKernels()) {
    if (std::optional<std::string> name = modules.nameOf(function))
      names.insert("'" + *name + "'");
    else
      others = true;
  }
  if (names.empty())
    return "no kernel was launched through mgpu since the last good wait";
  return concat("launched since the last good wait: ", join(names),
                others ? " and earlier ones" : "");
}

} // namespace mgpu
