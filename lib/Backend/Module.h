// Code that is loaded on one device.

#ifndef MGPU_BACKEND_MODULE_H
#define MGPU_BACKEND_MODULE_H

#include "Backend/Image.h"
#include "Backend/Queues.h"
#include "Support/Address.h"

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <vector>

namespace mgpu::backend {

using Dim3 = std::array<int64_t, 3>;

constexpr int64_t volume(const Dim3 &size) {
  return size[0] * size[1] * size[2];
}

struct Launch {
  Dim3 grid{};
  Dim3 block{};
  /// All zero for none.
  Dim3 cluster{};
  int64_t sharedBytes = 0;
  bool cooperative = false;
  void **params = nullptr;
  void **extra = nullptr;
  /// One of the kernel's `pointerParams` is of no memory that it may use.
  bool hasStrayPointer = false;
  /// A bit for each of the first 64 of those that is of a freed block.
  uint64_t freedPointers = 0;

  bool operator==(const Launch &) const = default;
  bool hasClusters() const { return cluster != Dim3{}; }
};

/// Must outlive its launches, and is of no use without its module.
class Kernel {
public:
  virtual ~Kernel() = default;

  /// The launch is within the limits of the device and of this kernel.
  virtual void launch(const Launch &launch, Stream stream) = 0;

  int64_t maxThreads = 0;
  int64_t staticSharedBytes = 0;
  /// None if the driver cannot tell.
  std::optional<std::vector<size_t>> paramSizes;
  /// The parameters that it may reach memory through, if the device needs to be
  /// told of stray ones.
  std::optional<std::vector<size_t>> pointerParams;
  /// Its first launch is yet to come, and may be refused or need memory.
  std::atomic<bool> isUntried = true;
};

/// Destroying a module waits for the device.
class Module {
public:
  virtual ~Module() = default;

  /// Loads the kernel, so that no launch has to. Null if there is none.
  virtual std::unique_ptr<Kernel> kernel(const std::string &name) = 0;
  /// None if there is no such variable.
  virtual std::optional<Range> global(const std::string &name) = 0;
  /// The kernels that are known to touch only what their arguments and the
  /// module's own device variables point at, and not to wait for other work.
  virtual std::set<std::string> selfContainedKernels() = 0;

  /// May be incomplete, if the image is compressed and the driver old.
  std::vector<std::string> kernelNames;
  /// Where kernels begin, as `file:line`, if the image says.
  std::map<std::string, std::string> places;
  /// Both are true when in doubt.
  bool mayHaveGlobals = true;
  bool mayPrint = true;
};

} // namespace mgpu::backend

#endif
