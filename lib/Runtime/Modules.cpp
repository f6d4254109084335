#include "Runtime/Modules.h"

#include <algorithm>
#include <ranges>

namespace mgpu {

static std::string listKernels(const std::vector<std::string> &names) {
  constexpr size_t most = 50;
  if (names.empty())
    return "it lists no kernels";
  return concat(
      "its kernels are ", join(names | std::views::take(most)),
      names.size() > most ? concat(" and ", names.size() - most, " more") : "");
}

template <typename Visit>
void Modules::forEachWithImage(std::string_view image,
                               std::optional<int> optLevel, Visit visit) {
  auto [at, end] = bySize.equal_range(image.size());
  for (; at != end; ++at) {
    Module &module = *at->second;
    if (module.image.optLevel == optLevel && module.image.bytes == image &&
        visit(module))
      return;
  }
}

Modules::Module *Modules::reuse(std::string_view image,
                                std::optional<int> optLevel) {
  std::lock_guard lock(mutex);
  Module *found = nullptr;
  forEachWithImage(image, optLevel, [&](Module &module) {
    found = module.mayHaveGlobals ? nullptr : &module;
    return found;
  });
  if (found && found->loads++ == 0) {
    loaded.splice(loaded.end(), cached, found->position);
    cachedBytes -= image.size();
  }
  return found;
}

/// Unloads cached modules from their devices for as long as `choose` gives one.
template <typename Choose>
void Modules::evict(Choose choose) {
  for (;;) {
    std::unique_lock lock(mutex);
    if (!choose())
      return;
    lock.unlock();
    scheduler.drain();
    lock.lock();
    Module *victim = choose();
    if (!victim)
      return;
    auto [first, last] = bySize.equal_range(victim->image.bytes.size());
    bySize.erase(std::find_if(
        first, last, [&](auto &entry) { return entry.second == victim; }));
    cachedBytes -= victim->image.bytes.size();
    moduleHandles.erase(victim);
    for (auto &[name, function] : victim->functions)
      functionHandles.erase(&function);
    std::list<Module> leaving;
    leaving.splice(leaving.end(), cached, victim->position);
    lock.unlock();
  }
}

void *Modules::load(std::string_view image, std::optional<int> optLevel) {
  scheduler.barrier();
  Module *module = reuse(image, optLevel);
  if (module && module->loadedOn == attachedCount)
    return module;

  std::lock_guard loadLock(loadMutex);
  if (!module) {
    // Its globals may have been written, so a cached copy is of no more use.
    evict([&] {
      Module *spent = nullptr;
      forEachWithImage(image, optLevel, [&](Module &same) {
        spent = same.loads == 0 ? &same : nullptr;
        return spent;
      });
      return spent;
    });
    std::list<Module> added(1);
    module = &added.front();
    module->image = {std::string(image), optLevel};
    module->position = added.begin();
    std::lock_guard lock(mutex);
    bySize.emplace(image.size(), module);
    moduleHandles.insert(module);
    loaded.splice(loaded.end(), added);
  }
  // A failure shows when the module is used, if it ever is.
  for (Device *device : attached)
    attempt([&] { copyOn(*module, *device); });
  module->loadedOn = attached.size();
  return module;
}

void Modules::attach(Device &device) {
  std::lock_guard loadLock(loadMutex);
  attached.push_back(&device);
  attachedCount = attached.size();
  std::vector<Module *> all;
  {
    std::shared_lock lock(mutex);
    for (Module &module : loaded)
      all.push_back(&module);
  }
  for (Module *module : all)
    attempt([&] { copyOn(*module, device); });
}

Modules::Module &Modules::requireLoaded(const void *handle) {
  requireNonNull(handle, "the module");
  auto *module = static_cast<Module *>(const_cast<void *>(handle));
  if (!moduleHandles.contains(handle) || module->loads == 0)
    refuse("the module ", handle,
           " was unloaded, or did not come from mgpuModuleLoad");
  return *module;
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
    Module &module = requireLoaded(handle);
    if (--module.loads == 0) {
      cached.splice(cached.end(), loaded, module.position);
      cachedBytes += module.image.bytes.size();
    }
    if (!overflow())
      return;
  }
  std::lock_guard loadLock(loadMutex);
  evict(overflow);
}

void Modules::addKernel(Module &module, const Device &device,
                        const std::string &name,
                        std::unique_ptr<backend::Kernel> kernel) {
  Function &function =
      module.functions.try_emplace(name, Function{&module, name}).first->second;
  size_t ordinal = device.info.ordinal;
  function.kernels.resize(std::max(function.kernels.size(), ordinal + 1));
  function.kernels[ordinal] = std::move(kernel);
  functionHandles.insert(&function);
}

backend::Module &Modules::copyOn(Module &module, Device &device) {
  if (auto copy = module.copies.find(device.info.ordinal);
      copy != module.copies.end())
    return *copy->second;

  std::unique_ptr<backend::Module> copy;
  std::map<std::string, std::unique_ptr<backend::Kernel>> kernels;
  naming(
      [&] {
        copy = device.load(module.image);
        // Loading a kernel waits for the device. At a launch, that would
        // deadlock two kernels which wait for each other.
        for (const std::string &name : copy->kernelNames)
          if (auto kernel = copy->kernel(name))
            kernels.emplace(name, std::move(kernel));
      },
      [&] { return "cannot load the module on " + describe(device); });

  std::lock_guard lock(mutex);
  module.mayHaveGlobals = copy->mayHaveGlobals;
  module.mayPrint = copy->mayPrint;
  for (auto &[name, kernel] : kernels)
    addKernel(module, device, name, std::move(kernel));
  return *(module.copies[device.info.ordinal] = std::move(copy));
}

Modules::Function &Modules::bind(Module &module, Device &device,
                                 const std::string &name) {
  backend::Module &copy = copyOn(module, device);
  auto known = module.functions.find(name);
  if (known != module.functions.end() && known->second.on(device))
    return known->second;
  std::unique_ptr<backend::Kernel> kernel = copy.kernel(name);
  if (!kernel)
    refuse("the module has no such kernel; ", listKernels(copy.kernelNames));
  std::lock_guard lock(mutex);
  addKernel(module, device, name, std::move(kernel));
  return module.functions.at(name);
}

void *Modules::function(const void *handle, const char *name) {
  requireNonNull(name, "the kernel's name");
  std::shared_lock lock(mutex);
  Module &module = requireLoaded(handle);
  if (auto known = module.functions.find(std::string_view(name));
      known != module.functions.end())
    return &known->second;
  lock.unlock();

  Device *device = &devices.any();
  std::lock_guard loadLock(loadMutex);
  // The image may suit only some of the devices.
  if (!module.copies.empty())
    device = *std::ranges::find_if(attached, [&](Device *candidate) {
      return module.copies.contains(candidate->info.ordinal);
    });
  return naming([&] { return &bind(module, *device, name); },
                [&] { return concat("kernel '", name, "'"); });
}

Modules::Kernel Modules::kernel(const void *handle, Device &device) {
  requireNonNull(handle, "the function");
  std::shared_lock lock(mutex);
  auto *function = static_cast<const Function *>(handle);
  if (!functionHandles.contains(handle) || function->module->loads == 0)
    refuse("the function ", handle,
           " is of a module that was unloaded, or did not come from "
           "mgpuModuleGetFunction");
  if (!function->on(device)) {
    lock.unlock();
    std::lock_guard loadLock(loadMutex);
    naming([&] { bind(*function->module, device, function->name); },
           [&] { return concat("kernel '", function->name, "'"); });
    lock.lock();
  }
  return {*function->on(device), function->name, function->module->mayPrint};
}

std::optional<std::string> Modules::nameOf(const void *function) {
  std::shared_lock lock(mutex);
  if (!functionHandles.contains(function))
    return std::nullopt;
  return static_cast<const Function *>(function)->name;
}

bool Modules::isUnlocked() {
  return std::unique_lock(loadMutex, std::try_to_lock) &&
         std::unique_lock(mutex, std::try_to_lock);
}

} // namespace mgpu
