#include "Runtime/Modules.h"

#include <algorithm>

namespace mgpu {

template <typename Accept>
Modules::Entry *Modules::findImage(std::string_view image,
                                   std::optional<int> optLevel, Accept accept) {
  for (auto [at, end] = bySize.equal_range(image.size()); at != end; ++at) {
    Entry *entry = at->second;
    if (accept(*entry) && entry->image.optLevel == optLevel &&
        entry->image.bytes == image)
      return entry;
  }
  return nullptr;
}

Modules::Entry *Modules::reuse(std::string_view image,
                               std::optional<int> optLevel) {
  std::lock_guard lock(mutex);
  Entry *entry = findImage(image, optLevel,
                           [](Entry &same) { return !same.mayHaveGlobals; });
  if (entry && entry->countLoads(1) == 1) {
    loaded.splice(loaded.end(), cached, entry->position);
    cachedBytes -= entry->weight;
  }
  return entry;
}

/// Unloads cached modules from their devices for as long as `choose` gives one.
template <typename Choose>
MGPU_ASIDE void Modules::evict(Choose choose) {
  for (;;) {
    std::list<Entry> leaving;
    std::unique_lock lock(mutex);
    Entry *victim = choose();
    if (!victim)
      return;
    // No load may find it during the wait, which covers only earlier work.
    // After a wait that failed, it is hidden already.
    auto [first, last] = bySize.equal_range(victim->image.bytes.size());
    auto listed = std::find_if(
        first, last, [&](auto &entry) { return entry.second == victim; });
    if (listed != last)
      bySize.erase(listed);
    lock.unlock();
    scheduler.drain();
    lock.lock();
    cachedBytes -= victim->weight;
    moduleHandles.remove(victim->handle);
    leaving.splice(leaving.end(), cached, victim->position);
  }
}

MGPU_ASIDE Modules::Entry &Modules::insert(std::string_view image,
                                           std::optional<int> optLevel) {
  // Its globals may have been written, so a cached copy is of no more use.
  evict([&] {
    return findImage(image, optLevel,
                     [](Entry &same) { return same.loads == 0; });
  });
  std::list<Entry> added;
  Entry &entry = added.emplace_back(
      backend::Image{std::string(image), optLevel}, functionHandles);
  entry.position = added.begin();
  entry.handle = moduleHandles.add(&entry);
  std::lock_guard lock(mutex);
  loaded.splice(loaded.end(), added);
  bySize.emplace(image.size(), &entry);
  return entry;
}

void *Modules::load(std::string_view image, std::optional<int> optLevel) {
  scheduler.barrier();
  Entry *entry = reuse(image, optLevel);
  if (entry && entry->triedDevices == attachedCount)
    return entry->handle;

  std::lock_guard loadLock(loadMutex);
  if (!entry)
    entry = &insert(image, optLevel);
  // A failure shows when the module is used, if it ever is.
  for (Device *device : attached)
    attempt([&] { entry->loadOn(*device); });
  entry->triedDevices = attached.size();
  return entry->handle;
}

void Modules::attach(Device &device) {
  std::lock_guard loadLock(loadMutex);
  attached.push_back(&device);
  attachedCount = attached.size();
  std::vector<Entry *> all;
  {
    std::lock_guard lock(mutex);
    for (Entry &entry : loaded)
      all.push_back(&entry);
  }
  for (Entry *entry : all)
    attempt([&] { entry->loadOn(device); });
}

Modules::Entry &Modules::requireLoaded(const void *handle) {
  requireNonNull(handle, "the module");
  Entry *entry = moduleHandles.find(handle);
  if (!entry || entry->loads == 0)
    refuse("the module ", handle,
           " was unloaded, or did not come from mgpuModuleLoad");
  return *entry;
}

const void *Modules::loadAgain(const void *function) {
  std::lock_guard lock(mutex);
  Function *found = functionHandles.find(function);
  Entry &entry = requireLoaded(
      found ? static_cast<Entry &>(found->module).handle : nullptr);
  entry.countLoads(1);
  return entry.handle;
}

void Modules::unload(const void *handle) {
  requireNonNull(handle, "the module");
  scheduler.barrier();
  auto overflow = [&] {
    bool full =
        cached.size() > cachedModulesLimit || cachedBytes > cachedBytesLimit;
    return full ? &cached.front() : nullptr;
  };
  {
    std::lock_guard lock(mutex);
    Entry &entry = requireLoaded(handle);
    if (entry.countLoads(-1) == 0) {
      bool spent = entry.mayHaveGlobals;
      entry.weight =
          std::max(entry.image.bytes.size(),
                   spent ? cachedBytesLimit / cachedWithGlobalsLimit : 0);
      cached.splice(spent ? cached.begin() : cached.end(), loaded,
                    entry.position);
      cachedBytes += entry.weight;
    }
    if (!overflow())
      return;
  }
  std::lock_guard loadLock(loadMutex);
  evict(overflow);
}

MGPU_ASIDE void Modules::trim() {
  std::lock_guard loadLock(loadMutex);
  evict([&] { return cached.empty() ? nullptr : &cached.front(); });
}

void *Modules::function(const void *handle, const char *name) {
  requireNonNull(name, "the kernel's name");
  Entry &entry = requireLoaded(handle);
  if (Function *known = entry.find(name))
    return known->handle;

  Device &fallback = devices.any();
  std::lock_guard loadLock(loadMutex);
  // The image may suit only some of the devices.
  Device *holder = entry.anyHolder();
  return entry.bind(holder ? *holder : fallback, name).handle;
}

Range Modules::global(const void *handle, const char *name) {
  requireNonNull(name, "the global's name");
  Entry &entry = requireLoaded(handle);
  Device &device = devices.current();
  std::lock_guard loadLock(loadMutex);
  std::optional<Range> variable = entry.loadOn(device).global(name);
  if (!variable)
    refuse("the module has no global '", name,
           "'; the compiler drops a private one that no kernel reads, and "
           "mangles the names in a C++ namespace");
  return *variable;
}

Modules::Kernel Modules::kernel(const void *handle, Device &device) {
  Function *function = functionHandles.find(handle);
  if (!function || static_cast<Entry &>(function->module).loads == 0)
    refuse("the function ", handle,
           " is of a module that was unloaded, or did not come from "
           "mgpuModuleGetFunction");
  if (!function->kernels.of(device)) {
    std::lock_guard loadLock(loadMutex);
    function->module.bind(device, function->name);
  }
  return {*function->kernels.of(device), *function};
}

std::optional<std::string> Modules::nameOf(const void *function) {
  std::lock_guard loadLock(loadMutex);
  if (Function *found = functionHandles.find(function))
    return found->name;
  return std::nullopt;
}

bool Modules::isUnlocked() {
  return std::unique_lock(loadMutex, std::try_to_lock) &&
         std::unique_lock(mutex, std::try_to_lock);
}

} // namespace mgpu
