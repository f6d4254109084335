// What a back end offers to the runtime: mechanism, with no policy. Everything
// here is thread safe and throws Error. A call makes its device current on the
// thread as it needs to; Platform::restoreThread undoes that.

#ifndef MGPU_BACKEND_BACKEND_H
#define MGPU_BACKEND_BACKEND_H

#include "Backend/Activity.h"
#include "Backend/Checker.h"
#include "Backend/Communication.h"
#include "Backend/Graphs.h"
#include "Backend/Memory.h"
#include "Backend/Module.h"
#include "Backend/Queues.h"
#include "Backend/Sharing.h"
#include "Backend/Sparse.h"
#include "Backend/TensorMap.h"
#include "Support/Error.h"

#include <atomic>

namespace mgpu::backend {

enum class CodeFormat { Ptx, AmdCodeObject, Bitcode };

struct DeviceInfo {
  int ordinal = 0;
  /// As MGPU_BACKEND names it. Only for people to read.
  std::string backend;
  std::string name;
  std::string architecture;
  /// Both as nvidia-smi prints them; empty if the device has none.
  std::string uuid;
  std::string pciBusId;
  int driverVersion = 0;
  /// 90 for sm_90.
  int computeCapability = 0;
  int multiprocessors = 0;
  int64_t totalBytes = 0;
  /// The device maps memory in pieces of this size.
  int64_t granularity = 0;
  /// Set if this device stands in for a GPU that was not found.
  std::string whyNoGpu;
  Dim3 maxGrid{};
  Dim3 maxBlock{};
  int64_t maxSharedBytes = 0;
  /// 0 if the device has no clusters.
  int64_t maxClusterBlocks = 0;

  CodeFormat codeFormat = CodeFormat::Ptx;
  /// If not, loading a module waits for the kernels that are running.
  bool loadsBesideKernels = false;
  /// Its memory is taken from the host's.
  bool usesHostMemory = false;
  /// If not, the host faults on any managed memory while any kernel runs.
  bool hasConcurrentManagedAccess = true;
};

class Device {
public:
  virtual ~Device() = default;

  virtual Queues &queues() = 0;
  virtual Memory &memory() = 0;
  /// Fails, saying why, if the device has none.
  virtual Sparse &sparse() = 0;
  /// No size is 0, and each address will be a multiple of `alignment`. Fails
  /// with Unavailable, saying why, if no library can compute it.
  virtual std::unique_ptr<DensePlan> plan(const kernels::Product &,
                                          size_t /*alignment*/) {
    fail(Failure::Unavailable, "mgpu uses no library for them on this device");
  }
  /// These are null if the device has none.
  virtual Graphs *graphs() { return nullptr; }
  virtual Checker *checker() { return nullptr; }
  virtual HostTasks *hostTasks() { return nullptr; }
  virtual NcclSupport *nccl() { return nullptr; }
  virtual Sharing *sharing() { return nullptr; }
  virtual StructuredSparse *structuredSparse() { return nullptr; }
  virtual TensorMapEncoder *tensorMaps() { return nullptr; }
  /// Covers every device of the back end. Fails if the vendor has such a feed,
  /// but it cannot be had.
  virtual ActivityFeed *startActivityFeed(const ActivityFeed::Receiver &) {
    return nullptr;
  }
  /// `image` must outlive the module. May wait for the device. The flag says
  /// that other threads are loading too.
  virtual std::unique_ptr<Module> load(const Image &image,
                                       bool isConcurrent) = 0;

  DeviceInfo info;
};

class Platform {
public:
  virtual ~Platform() = default;

  virtual int deviceCount() = 0;
  /// Neither of these touches a device.
  virtual DeviceInfo inspect(int ordinal) = 0;
  virtual bool canAccessPeer(int ordinal, int peer) = 0;
  /// Loads ahead what Device::plan would. It touches no device either.
  virtual void loadDenseLibraries(int /*ordinal*/, bool /*hasConvolutions*/) {}
  /// The first call that may touch that device.
  virtual std::unique_ptr<Device> open(int ordinal) = 0;
  /// False if only mgpu can use the devices, so that no other code has streams,
  /// events, memory or work on them.
  virtual bool isOpenToOthers() const { return true; }

  /// The device of a stream made elsewhere; none for a default stream.
  virtual std::optional<int> deviceOf(Stream stream) = 0;
  /// The device that the caller has made current behind mgpu's back, if any.
  virtual std::optional<int> callersDevice() = 0;
  /// Works for any address, and touches no device.
  virtual PointerInfo describe(Address address) = 0;
  /// Where the host finds a block, if the device's memory is the host's.
  virtual Address hostAddress(Address block) { return block; }
  /// Where that device's kernels find a byte of pinned memory.
  virtual Address deviceAddress(Address pinned, int /*ordinal*/) {
    return pinned;
  }
  /// Gives the thread back the context that it came with.
  virtual void restoreThread() noexcept = 0;

  /// How many threads restoreThread has work for. While there are none, a call
  /// saves the look at its thread-local state.
  alignas(64) static inline std::atomic<int> threadsToRestore = 0;
};

/// These two fail, saying why, if there is no driver or no device.
std::unique_ptr<Platform> openCudaPlatform();
std::unique_ptr<Platform> openHipPlatform();
std::unique_ptr<Platform> openCpuPlatform(int deviceCount, std::string whyNoGpu,
                                          bool checks);

} // namespace mgpu::backend

#endif
