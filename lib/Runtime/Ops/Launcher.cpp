#include "Runtime/Ops/Launcher.h"

#include "Runtime/Ops/LaunchLimits.h"
#include "Runtime/Ops/StrayPointers.h"

#include <cstdio>

namespace mgpu {

void withKernel(const Settings &settings, const Function &function,
                const backend::Launch &shape, const Device &device,
                absl::FunctionRef<void()> launch) {
  auto subject = [&] {
    return concat("kernel ", function.title(), " on device ",
                  device.info.ordinal, " (", describe(shape), ")");
  };
  if (settings.debug)
    std::fprintf(stderr, "mgpu: launch %s\n", subject().c_str());
  withContext(launch, [&] { return "cannot launch " + subject(); });
}

/// With MGPU_CHECK, fails if a guard of the operation's blocks is damaged.
static void inspectGuards(Resources &resources, const Target &target,
                          const Operation &operation, const char *when) {
  Guards *guards = resources.allocator.guards.get();
  if (!guards || target.device().checker() || target.stream.isCapturing())
    return;
  std::vector<Address> addresses;
  operation.forEachAddress(
      [&](Address address) { addresses.push_back(address); });
  Guards::report(guards->inspect(addresses),
                 operation.as<Operation::Launch>()
                     ? concat(", ", when, " kernel '", operation.name, "'")
                     : concat(", ", when, " the graph"));
}

void Launcher::launch(const void *function, backend::Launch shape, void *stream,
                      size_t paramCount) {
  requireNonNull(function, "the function");
  Target target = resources.target(stream);
  Modules::Kernel kernel = resources.acquire(
      [&] { return resources.modules.kernel(function, target.device()); });
  Operation operation{
      .command = Operation::Launch{kernel.code, shape, function},
      .name = kernel.function.name.c_str(),
      .isOpaque = !kernel.function.isSelfContained || tensorMaps.reachOutside(),
      .mayPrint = kernel.function.module.mayPrint};
  withKernel(resources.settings, kernel.function, shape, target.device(), [&] {
    checkLaunch(shape, paramCount, kernel.code, target.device().info);
    if (isEmpty(shape))
      return;
    if (kernel.code.pointerParams)
      markStrayPointers(resources, kernel.code, shape);
    else
      keepArguments(kernel.function, kernel.code, shape);
    // Or else the kernel would be blamed for earlier damage.
    inspectGuards(resources, target, operation, "before");
    Pins::Use pins = resources.pins.use();
    resources.submit(target, operation);
  });
  if (resources.settings.checks && !isEmpty(shape))
    inspectGuards(resources, target, operation, "after");
}

void Launcher::launchGraph(const void *handle, void *stream) {
  requireNonNull(handle, "the graph");
  std::shared_ptr<Graph> graph = resources.graphs.find(handle);
  int ordinal = graph->device.info.ordinal;
  Target target = resources.target(stream, ordinal, ordinal);
  if (&target.device() != &graph->device)
    refuse("the graph is for ", describe(graph->device),
           ", but the stream is of ", describe(target.device()));
  target.stream.requireRunning("another graph");

  Lock lock(graph->launchMutex);
  backend::Graph *executable = graph->executable.get();
  if (!executable)
    refuse("the graph ", handle, " was destroyed");
  std::vector<Address> watched;
  if (resources.settings.checks)
    watched.assign(graph->blocks.begin(), graph->blocks.end());
  auto issue = [&] {
    for (const std::shared_ptr<GraphOwner> &owner : graph->owners)
      owner->beforeLaunch(target.stream);
    executable->launch(target.stream.handle);
    for (const std::shared_ptr<GraphOwner> &owner : graph->owners)
      owner->afterLaunch(target.stream);
  };
  Operation operation{.command = Operation::Call{issue, graph->functions},
                      .name = "(graph)",
                      .operands = watched,
                      .isOpaque = graph->isObservable ||
                                  resources.visibility.isAnyMemoryVisible(),
                      .mayPrint = true};
  inspectGuards(resources, target, operation, "before");
  Pins::Use pins = resources.pins.use();
  resources.submit(target, operation);
  inspectGuards(resources, target, operation, "after");
}

} // namespace mgpu
