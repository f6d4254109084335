#include "Runtime/Order/Timeline.h"

namespace mgpu {

void Timeline::noteKernels(std::span<const void *const> functions,
                           Position position) {
  Lock lock(mutex);
  for (const void *function : functions)
    kernels[function] = position;
  if (kernels.size() <= kernelLimit)
    return;
  std::erase_if(kernels,
                [&](const auto &one) { return isFinished(one.second); });
  kernelLimit = 2 * kernels.size() + 8;
}

std::vector<const void *> Timeline::unfinishedKernels() {
  std::vector<const void *> functions;
  Lock lock(mutex);
  for (auto [function, position] : kernels)
    if (!isFinished(position))
      functions.push_back(function);
  return functions;
}

} // namespace mgpu
