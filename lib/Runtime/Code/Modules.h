// The loaded modules, and a cache of unloaded ones. Thread safe; looking up a
// kernel takes no lock.

#ifndef MGPU_RUNTIME_CODE_MODULES_H
#define MGPU_RUNTIME_CODE_MODULES_H

#include "Runtime/Code/Module.h"
#include "Runtime/Order/DirectQueue.h"

#include <random>
#include <unordered_map>

namespace mgpu {

class Modules {
public:
  /// Valid until the module is unloaded.
  struct Kernel {
    backend::Kernel &code;
    const Function &function;
  };

  Modules(Devices &devices, DirectQueue &queue)
      : devices(devices), queue(queue) {}

  /// Neither waits for a device, unless the driver has to load or unload.
  void *load(std::string_view image, std::optional<int> optLevel);
  void unload(const void *handle);
  /// Counts one more load of a kernel's module, and gives that module.
  const void *retain(const void *function);
  /// Empties the cache.
  void trim();
  /// From now on the device has every module, unless it can load one beside
  /// running kernels. Otherwise two kernels that wait for each other would
  /// hang.
  void attach(Device &device);
  /// Until a device has a use for code, modules can gather to be compiled at
  /// once.
  void attachOpenDevices() {
    if (attached != devices.opened() && openLoads != 0)
      devices.forEach(~attached, [&](Device &device) { attach(device); });
  }
  /// Loads even what could wait for its first use.
  void loadAll(Device &device);

  void *function(const void *handle, const char *name);
  /// On the thread's device.
  Range global(const void *handle, const char *name);
  Kernel kernel(const void *handle, Device &device);
  /// None if the handle is not a function's any more.
  std::optional<std::string>
  titleOf(const void *function,
          absl::FunctionRef<std::string(const Function &)> title);

  /// Loads that have not ended.
  size_t loadCount() const { return openLoads; }
  /// False if some thread is inside a call, or was when the process forked.
  bool isUnlocked();

private:
  struct Entry : Module {
    using Module::Module;

    void *handle = nullptr;
    size_t hash = 0;
    /// Loads of one image share an entry, unless it has globals. Changed under
    /// the lock.
    std::atomic<size_t> loads = 1;
    /// The devices that have had their try at loading it.
    std::atomic<DeviceSet> triedOn = 0;
    size_t placeInCache = 0;
  };

  Entry &requireLoaded(const void *handle);
  Entry *reuse(std::string_view image, std::optional<int> optLevel,
               size_t &hash);
  Entry &insert(std::string_view image, std::optional<int> optLevel,
                size_t hash) ABSL_EXCLUSIVE_LOCKS_REQUIRED(loadMutex);
  void loadOnAttached(Entry &entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(loadMutex);
  void loadTogether(std::span<Entry *const> chosen, Device &device)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(loadMutex);
  void loadMissing(Device &device) ABSL_EXCLUSIVE_LOCKS_REQUIRED(loadMutex);
  void loadAhead(Entry &needed, Device &device)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(loadMutex);
  void shrink(size_t countLimit, size_t bytesLimit);
  void unloadFromDevices(Entry &entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(loadMutex);
  void uncache(Entry &entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void unlist(Entry &entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  const void *&hintFor(const void *image) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);

  Devices &devices;
  DirectQueue &queue;
  HandleTable<Entry> moduleHandles{/*tag=*/1, "modules"};
  HandleTable<Function> functionHandles{/*tag=*/3, "kernels"};
  std::atomic<size_t> openLoads = 0;
  /// Changed under loadMutex.
  std::atomic<DeviceSet> attached = 0;

  /// Held to load on a device or to unload, which both take long.
  Mutex loadMutex ABSL_ACQUIRED_BEFORE(mutex);
  /// By handle, and so in the order of loading.
  std::map<const void *, std::unique_ptr<Entry>>
      entries ABSL_GUARDED_BY(loadMutex);
  /// For loadAhead: how many it last took, and the handle of the next.
  size_t aheadCount ABSL_GUARDED_BY(loadMutex) = 0;
  const void *nextAhead ABSL_GUARDED_BY(loadMutex) = nullptr;

  SpinLock mutex;
  /// Images are matched by content: a JIT puts a new one at an old address.
  std::unordered_multimap<size_t, Entry *> byHash ABSL_GUARDED_BY(mutex);
  /// By an image's address, the handle that it last had, which saves hashing.
  std::array<const void *, 251> hints ABSL_GUARDED_BY(mutex){};
  std::vector<Entry *> cached ABSL_GUARDED_BY(mutex);
  size_t cachedBytes ABSL_GUARDED_BY(mutex) = 0;
  std::minstd_rand random ABSL_GUARDED_BY(mutex);
};

} // namespace mgpu

#endif
