// The loaded modules, and a cache of unloaded ones. Thread safe; looking up a
// kernel takes no lock.

#ifndef MGPU_RUNTIME_MODULES_H
#define MGPU_RUNTIME_MODULES_H

#include "Runtime/Module.h"
#include "Runtime/Scheduler.h"

#include <unordered_map>

namespace mgpu {

class Modules {
public:
  /// Bounds on the cache of unloaded modules.
  static constexpr size_t cachedModulesLimit = 1024;
  static constexpr size_t cachedBytesLimit = 256 * mebibyte;
  /// Those with globals are never reused, and hold memory of an unknown size.
  static constexpr size_t cachedWithGlobalsLimit = 16;

  /// Valid until the module is unloaded.
  struct Kernel {
    backend::Kernel &code;
    const Function &function;
  };

  Modules(Devices &devices, Scheduler &scheduler)
      : devices(devices), scheduler(scheduler) {}

  void *load(std::string_view image, std::optional<int> optLevel);
  /// Counts one more load of a kernel's module, and gives that module.
  const void *loadAgain(const void *function);
  void unload(const void *handle);
  void *function(const void *handle, const char *name);
  /// On the thread's device.
  Range global(const void *handle, const char *name);
  Kernel kernel(const void *handle, Device &device);

  /// Empties the cache.
  void trim();
  /// Loads every module on a device that was just opened.
  void attach(Device &device);
  /// None if the handle is not a function's any more.
  std::optional<std::string> nameOf(const void *function);
  /// False if some thread is inside a call, or was when the process forked.
  bool isUnlocked();

private:
  struct Entry : Module {
    using Module::Module;

    /// Needs the lock. Gives the new count.
    size_t countLoads(int change) {
      size_t count = loads + change;
      loads.store(count, std::memory_order_release);
      return count;
    }

    void *handle = nullptr;
    /// Loads of one image share an entry, unless it has globals.
    std::atomic<size_t> loads = 1;
    /// How many of the attached devices have had their try at loading it.
    std::atomic<size_t> triedDevices = 0;
    std::list<Entry>::iterator position;
    /// What it counts for in the cache.
    size_t weight = 0;
  };

  Entry &requireLoaded(const void *handle);
  Entry *reuse(std::string_view image, std::optional<int> optLevel);
  /// Needs the lock.
  template <typename Accept>
  Entry *findImage(std::string_view image, std::optional<int> optLevel,
                   Accept accept);

  // These need loadMutex, and take the other.
  Entry &insert(std::string_view image, std::optional<int> optLevel);
  template <typename Choose>
  void evict(Choose choose);

  Devices &devices;
  Scheduler &scheduler;
  HandleTable<Entry> moduleHandles{/*tag=*/1, "modules"};
  HandleTable<Function> functionHandles{/*tag=*/3, "kernels"};

  /// Held, first, to load on a device or to evict, which both take long.
  std::mutex loadMutex;
  std::vector<Device *> attached;
  std::atomic<size_t> attachedCount = 0;

  SpinLock mutex;
  std::list<Entry> loaded;
  /// Those with globals first, then the least recently used.
  std::list<Entry> cached;
  size_t cachedBytes = 0;
  /// Images of one size are few, and comparing them is faster than hashing.
  std::unordered_multimap<size_t, Entry *> bySize;
};

} // namespace mgpu

#endif
