#include "Runtime/Code/Module.h"

#include "Backend/Bundle.h"
#include "Runtime/Observe/Trace.h"

#include <algorithm>
#include <span>

namespace mgpu {

static constexpr size_t mostLazyKernels = 16;

static std::string listKernels(const std::vector<std::string> &names) {
  if (names.empty())
    return "it lists no kernels";
  size_t shown = std::min<size_t>(names.size(), 50);
  return concat("its kernels are ", join(std::span(names.data(), shown)),
                shown < names.size()
                    ? concat(" and ", names.size() - shown, " more")
                    : "");
}

void Module::unload() {
  for (Function &function : functions)
    if (function.handle)
      functionHandles.remove(function.handle);
  isLazy |= !copies.empty();
  index = nullptr;
  indexes.clear();
  functions.clear();
  // First, since it waits for the launches that use the kernels.
  copies.clear();
  kernels.clear();
}

Function *Module::find(std::string_view name) const {
  const Index *current = index;
  if (!current)
    return nullptr;
  auto found = current->find(name);
  return found == current->end() ? nullptr : found->second;
}

void Module::add(Kernels added, Device &device) {
  Index next;
  for (auto &[name, kernel] : added) {
    Function *function = find(name);
    if (!function) {
      const auto &places = copies.at(&device)->places;
      auto place = places.find(name);
      function = &functions.emplace_back(
          *this, name, place == places.end() ? "" : place->second);
      function->handle = functionHandles.add(function);
      function->isSelfContained = selfContained.contains(name);
      next[function->name] = function;
    }
    function->kernels.of(device) =
        kernels.emplace_back(std::move(kernel)).get();
  }
  if (next.empty())
    return;
  if (const Index *known = index)
    next.insert(known->begin(), known->end());
  index = &indexes.emplace_back(std::move(next));
}

const backend::Image &Module::imageFor(const Device &device) {
  if (!backend::isBundle(image.bytes))
    return image;
  const backend::DeviceInfo &info = device.info;
  backend::Bundle bundle = backend::readBundle(image.bytes);
  std::optional<size_t> best =
      backend::bestFit(bundle.chips, info.architecture);
  if (!best)
    fail(Failure::InvalidImage, "the program holds code for ",
         join(bundle.chips), ", none of which runs on ", info.architecture,
         "; add that to mgpu-run's --chip",
         info.whyNoGpu.empty() ? "" : ". No GPU is in use, since ",
         info.whyNoGpu);
  backend::Image &part = parts[bundle.chips[*best]];
  if (part.bytes.empty())
    part.bytes = bundle.images[*best];
  return part;
}

void Module::compileFor(Device &device) try {
  backend::RelaxedRules spareCaptures(device.graphs());
  compiled[&device] = device.load(imageFor(device), /*isConcurrent=*/true);
} catch (const std::exception &) {
  return;
}

backend::Module &Module::loadOn(Device &device) {
  if (auto copy = copies.find(&device); copy != copies.end())
    return *copy->second;

  trace::Span span(trace::HostSpan::Load, "compile and load");
  std::unique_ptr<backend::Module> copy;
  Kernels all;
  withContext(
      [&] {
        auto ahead = compiled.extract(&device);
        copy = ahead ? std::move(ahead.mapped())
                     : device.load(imageFor(device), /*isConcurrent=*/false);
        auto bindNow = [&](const std::string &name) {
          if (auto kernel = copy->kernel(name))
            all.emplace(name, std::move(kernel));
        };
        if (isLazy)
          for (const Function &function : functions)
            bindNow(function.name);
        else
          std::ranges::for_each(copy->kernelNames, bindNow);
      },
      [&] { return "cannot load the module on " + describe(device); });

  backend::Module &loaded = *(copies[&device] = std::move(copy));
  trace::noteLoaded(image.bytes, loaded);
  mayHaveGlobals = loaded.mayHaveGlobals;
  mayPrint = loaded.mayPrint;

  if (Settings::get().defersWaits && !isLazy && copies.size() == 1 &&
      !loaded.mayPrint)
    selfContained = loaded.selfContainedKernels();
  add(std::move(all), device);
  return loaded;
}

Function &Module::bind(Device &device, const std::string &name) {
  auto bindKernel = [&] {
    backend::Module &copy = loadOn(device);
    if (Function *known = find(name); known && known->kernels.of(device))
      return;
    Kernels unlisted;
    unlisted[name] = copy.kernel(name);
    if (!unlisted[name])
      refuse("the module has no such kernel; ", listKernels(copy.kernelNames));
    // Each addition copies the index.
    if (isLazy && functions.size() == mostLazyKernels)
      for (const std::string &other : copy.kernelNames)
        if (auto kernel = find(other) ? nullptr : copy.kernel(other))
          unlisted.emplace(other, std::move(kernel));
    add(std::move(unlisted), device);
  };
  withContext(bindKernel, [&] { return concat("kernel '", name, "'"); });
  return *find(name);
}

Device *Module::anyHolder() const {
  return copies.empty() ? nullptr : copies.begin()->first;
}

} // namespace mgpu
