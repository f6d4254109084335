#include "Runtime/Code/Modules.h"

#include "Backend/Bundle.h"
#include "Support/Progress.h"
#include "Support/Threads.h"

#include <algorithm>

namespace mgpu {

static constexpr size_t cachedModulesLimit = 1024;
static constexpr size_t cachedBytesLimit = 256 * mebibyte;

const void *&Modules::hintFor(const void *image) {
  return hints[addressOf(image) % hints.size()];
}

void Modules::uncache(Entry &entry) {
  cached.back()->placeInCache = entry.placeInCache;
  cached[entry.placeInCache] = cached.back();
  cached.pop_back();
  cachedBytes -= entry.image.bytes.size();
}

/// After this no load finds the entry.
void Modules::unlist(Entry &entry) {
  auto [first, last] = byHash.equal_range(entry.hash);
  auto listed = std::find_if(first, last,
                             [&](auto &one) { return one.second == &entry; });
  if (listed != last)
    byHash.erase(listed);
  moduleHandles.remove(entry.handle);
}

/// Sets `hash` if it finds none.
Modules::Entry *Modules::reuse(std::string_view image,
                               std::optional<int> optLevel, size_t &hash) {
  auto matches = [&](const Entry *entry) {
    return entry && (!entry->mayHaveGlobals || entry->loads == 0) &&
           entry->image.optLevel == optLevel && entry->image.bytes == image;
  };
  Lock lock(mutex);
  Entry *entry = moduleHandles.find(hintFor(image.data()));
  if (!matches(entry)) {
    lock.unlock();
    hash = std::hash<std::string_view>()(image);
    lock.lock();
    auto [first, last] = byHash.equal_range(hash);
    auto found = std::find_if(first, last,
                              [&](auto &one) { return matches(one.second); });
    if (found == last)
      return nullptr;
    entry = found->second;
    hintFor(image.data()) = entry->handle;
  }
  if (entry->loads++ == 0)
    uncache(*entry);
  return entry;
}

Modules::Entry &Modules::insert(std::string_view image,
                                std::optional<int> optLevel, size_t hash) {
  auto entry = std::make_unique<Entry>(
      backend::Image{std::string(image), optLevel}, functionHandles);
  entry->hash = hash;
  entry->handle = moduleHandles.add(entry.get());
  const void *handle = entry->handle;
  return *(entries[handle] = std::move(entry));
}

/// A failure shows when the module is used, if it ever is.
void Modules::loadTogether(std::span<Entry *const> chosen, Device &device) {
  // The driver takes machine code fastest from one thread.
  std::vector<Entry *> slow;
  for (Entry *entry : chosen)
    if (backend::formatOf(entry->image.bytes) != backend::ImageFormat::Elf)
      slow.push_back(entry);
  std::optional<Progress> progress;
  if (!slow.empty())
    progress.emplace("compiling kernels", slow.size());
  if (slow.size() > 1) {
    trace::Span span(trace::HostSpan::Compile, "compile");
    parallelFor(slow.size(), [&](size_t index) {
      slow[index]->compileFor(device);
      devices.restoreThread();
      progress->advance();
    });
  }
  for (Entry *entry : chosen)
    attempt([&] { entry->loadOn(device); });
}

void Modules::loadMissing(Device &device) {
  std::vector<Entry *> missing;
  for (auto &[handle, entry] : entries)
    if (entry->loads != 0 && !entry->isOn(device))
      missing.push_back(entry.get());
  loadTogether(missing, device);
}

/// Programs tend to use modules in the order of their loads, so the other cores
/// compile the next ones: twice as many, each time that they were all used.
void Modules::loadAhead(Entry &needed, Device &device) {
  constexpr size_t mostForEachCore = 32, mostTimesLarger = 16;
  if (!device.info.loadsBesideKernels || needed.isOn(device))
    return;
  const auto cores = size_t(device.info.multiprocessors);
  aheadCount = needed.handle == nextAhead
                   ? std::min(2 * aheadCount, mostForEachCore * cores)
                   : cores;
  std::vector<Entry *> chosen;
  auto next = entries.find(needed.handle);
  for (size_t seen = 0; next != entries.end() && seen < aheadCount;
       ++seen, ++next)
    if (Entry &entry = *next->second;
        entry.loads != 0 && !entry.isOn(device) &&
        entry.image.bytes.size() <= mostTimesLarger * needed.image.bytes.size())
      chosen.push_back(&entry);
  nextAhead = next == entries.end() ? nullptr : next->first;
  loadTogether(chosen, device);
}

void Modules::loadOnAttached(Entry &entry) {
  std::vector<Device *> eager;
  devices.forEach(attached, [&](Device &device) {
    if (!device.info.loadsBesideKernels)
      eager.push_back(&device);
  });
  for (Device *device : eager)
    loadTogether(std::array{&entry}, *device);
  entry.triedOn = attached.load();
}

void *Modules::load(std::string_view image, std::optional<int> optLevel) {
  if (!devices.touchedDriver() && backend::isBundle(image))
    attempt([&] { devices.expectChips(backend::readBundle(image).chips); });
  size_t hash = 0;
  Entry *entry = reuse(image, optLevel, hash);
  if (!entry || entry->triedOn != attached) {
    Lock loadLock(loadMutex);
    bool isNew = !entry;
    if (isNew)
      entry = &insert(image, optLevel, hash);
    loadOnAttached(*entry);
    Lock lock(mutex);
    if (isNew)
      byHash.emplace(hash, entry);
  }
  ++openLoads;
  return entry->handle;
}

void Modules::attach(Device &device) {
  if (attached & bitOf(device))
    return;
  Lock loadLock(loadMutex);
  if (attached & bitOf(device))
    return;
  if (!device.info.loadsBesideKernels)
    loadMissing(device);
  attached |= bitOf(device);
}

void Modules::loadAll(Device &device) {
  Lock loadLock(loadMutex);
  loadMissing(device);
  attached |= bitOf(device);
}

Modules::Entry &Modules::requireLoaded(const void *handle) {
  requireNonNull(handle, "the module");
  Entry *entry = moduleHandles.find(handle);
  if (!entry || entry->loads == 0)
    refuse("the module ", handle,
           " was unloaded, or did not come from mgpuModuleLoad");
  return *entry;
}

const void *Modules::retain(const void *function) {
  Lock lock(mutex);
  Function *found = functionHandles.find(function);
  Entry &entry = requireLoaded(
      found ? static_cast<Entry &>(found->module).handle : nullptr);
  ++entry.loads;
  ++openLoads;
  return entry.handle;
}

void Modules::unloadFromDevices(Entry &entry) {
  // The driver waits only for the launches that it has been given.
  queue.flush();
  entry.unload();
  entry.triedOn = 0;
}

void Modules::unload(const void *handle) {
  Lock lock(mutex);
  Entry &entry = requireLoaded(handle);
  --openLoads;
  // Its globals may have been written, so only the image is of further use.
  if (entry.loads == 1 && entry.mayHaveGlobals) {
    lock.unlock();
    Lock loadLock(loadMutex);
    // A device may just have loaded it, and found none.
    if (entry.mayHaveGlobals)
      unloadFromDevices(entry);
    lock.lock();
  }
  if (--entry.loads != 0)
    return;
  entry.placeInCache = cached.size();
  cached.push_back(&entry);
  cachedBytes += entry.image.bytes.size();
  bool isFull =
      cached.size() > cachedModulesLimit || cachedBytes > cachedBytesLimit;
  lock.unlock();
  if (isFull)
    shrink(cachedModulesLimit, cachedBytesLimit);
}

void Modules::shrink(size_t countLimit, size_t bytesLimit) {
  Lock loadLock(loadMutex);
  for (;;) {
    Lock lock(mutex);
    if (cached.size() <= countLimit && cachedBytes <= bytesLimit)
      return;
    // A loop over more modules than fit would always need the oldest next.
    Entry &victim = *cached[random() % cached.size()];
    uncache(victim);
    unlist(victim);
    lock.unlock();
    unloadFromDevices(victim);
    entries.erase(victim.handle);
  }
}

void Modules::trim() { shrink(/*countLimit=*/0, /*bytesLimit=*/0); }

void *Modules::function(const void *handle, const char *name) {
  requireNonNull(name, "the kernel's name");
  Entry &entry = requireLoaded(handle);
  if (Function *known = entry.find(name))
    return known->handle;
  Device &fallback = devices.any();
  attach(fallback);
  Lock loadLock(loadMutex);
  // The image may suit only some of the devices.
  Device *holder = entry.anyHolder();
  Device &device = holder ? *holder : fallback;
  loadAhead(entry, device);
  return entry.bind(device, name).handle;
}

Range Modules::global(const void *handle, const char *name) {
  requireNonNull(name, "the global's name");
  Entry &entry = requireLoaded(handle);
  Device &device = devices.current();
  attach(device);
  Lock loadLock(loadMutex);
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
  attach(device);
  if (!function->kernels.of(device)) {
    Lock loadLock(loadMutex);
    loadAhead(static_cast<Entry &>(function->module), device);
    function->module.bind(device, function->name);
  }
  return {*function->kernels.of(device), *function};
}

std::optional<std::string>
Modules::titleOf(const void *function,
                 absl::FunctionRef<std::string(const Function &)> title) {
  Lock loadLock(loadMutex);
  if (Function *found = functionHandles.find(function))
    return title(*found);
  return std::nullopt;
}

bool Modules::isUnlocked() {
  if (!loadMutex.tryLock())
    return false;
  loadMutex.unlock();
  if (!mutex.tryLock())
    return false;
  mutex.unlock();
  return true;
}

} // namespace mgpu
