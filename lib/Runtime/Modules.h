// The loaded modules, their copies on each device, and a cache of unloaded
// ones. Thread safe; looking up a kernel never waits for another's compile.

#ifndef MGPU_RUNTIME_MODULES_H
#define MGPU_RUNTIME_MODULES_H

#include "Runtime/Scheduler.h"

#include <list>
#include <map>
#include <shared_mutex>
#include <unordered_map>
#include <unordered_set>

namespace mgpu {

class Modules {
public:
  /// Bounds on the cache of unloaded modules.
  static constexpr size_t cachedModulesLimit = 1024;
  static constexpr size_t cachedBytesLimit = 256 * mebibyte;

  /// Valid until the module is unloaded.
  struct Kernel {
    backend::Kernel &code;
    const std::string &name;
    bool mayPrint;
  };

  Modules(Devices &devices, Scheduler &scheduler)
      : devices(devices), scheduler(scheduler) {}

  void *load(std::string_view image, std::optional<int> optLevel);
  void unload(const void *handle);
  void *function(const void *handle, const char *name);
  Kernel kernel(const void *handle, Device &device);

  /// Loads every module on a device that was just opened.
  void attach(Device &device);
  /// None if the handle is not a function's any more.
  std::optional<std::string> nameOf(const void *function);
  /// False if some thread is inside a call, or was when the process forked.
  bool isUnlocked();

private:
  struct Module;

  struct Function {
    Module *module;
    std::string name;
    /// By ordinal; short or null where it is not loaded.
    std::vector<std::unique_ptr<backend::Kernel>> kernels;

    backend::Kernel *on(const Device &device) const {
      size_t ordinal = device.info.ordinal;
      return ordinal < kernels.size() ? kernels[ordinal].get() : nullptr;
    }
  };

  struct Module {
    backend::Image image;
    /// Loads of one image share a module, unless it has globals.
    size_t loads = 1;
    /// Both are true until a device has loaded it.
    bool mayHaveGlobals = true;
    bool mayPrint = true;
    /// How many of the attached devices have had their try at loading it.
    std::atomic<size_t> loadedOn = 0;
    std::list<Module>::iterator position;
    std::map<int, std::unique_ptr<backend::Module>> copies;
    std::map<std::string, Function, std::less<>> functions;
  };

  Module *reuse(std::string_view image, std::optional<int> optLevel);
  Module &requireLoaded(const void *handle);
  template <typename Visit>
  void forEachWithImage(std::string_view image, std::optional<int> optLevel,
                        Visit visit);

  // These need loadMutex, and take the other.
  backend::Module &copyOn(Module &module, Device &device);
  Function &bind(Module &module, Device &device, const std::string &name);
  void addKernel(Module &module, const Device &device, const std::string &name,
                 std::unique_ptr<backend::Kernel> kernel);
  template <typename Choose>
  void evict(Choose choose);

  Devices &devices;
  Scheduler &scheduler;

  /// Held, first, to load on a device or to evict, which both take long.
  std::mutex loadMutex;
  std::vector<Device *> attached;
  std::atomic<size_t> attachedCount = 0;

  /// Held for moments. A module's copies and functions change under both locks.
  alignas(64) std::shared_mutex mutex;
  std::list<Module> loaded;
  /// Least recently used first.
  std::list<Module> cached;
  size_t cachedBytes = 0;
  /// Images of one size are few, and comparing them is faster than hashing.
  std::unordered_multimap<size_t, Module *> bySize;
  std::unordered_set<const void *> moduleHandles;
  std::unordered_set<const void *> functionHandles;
};

} // namespace mgpu

#endif
