#include "Runtime/Module.h"

#include "Runtime/Trace/Span.h"

#include <span>

namespace mgpu {

static std::string listKernels(const std::vector<std::string> &names) {
  if (names.empty())
    return "it lists no kernels";
  size_t shown = std::min<size_t>(names.size(), 50);
  return concat("its kernels are ", join(std::span(names.data(), shown)),
                shown < names.size()
                    ? concat(" and ", names.size() - shown, " more")
                    : "");
}

Module::~Module() {
  for (Function &function : functions)
    if (function.handle)
      functionHandles.remove(function.handle);
}

void Module::add(Kernels added, Device &device) {
  Index next = index ? *index : Index();
  size_t known = next.size();
  for (auto &[name, kernel] : added) {
    if (!next.contains(name)) {
      Function &function = functions.emplace_back(*this, name);
      function.handle = functionHandles.add(&function);
      next[function.name] = &function;
    }
    next[name]->kernels.of(device) =
        kernels.emplace_back(std::move(kernel)).get();
  }
  onlyFunction = functions.size() == 1 ? &functions.front() : nullptr;
  if (next.size() != known)
    index = &indexes.emplace_back(std::move(next));
}

MGPU_ASIDE backend::Module &Module::loadOn(Device &device) {
  if (auto copy = copies.find(&device); copy != copies.end())
    return *copy->second;

  trace::Span span(trace::HostSpan::Compile, "compile and load");
  std::unique_ptr<backend::Module> copy;
  Kernels all;
  naming(
      [&] {
        copy = device.load(image);
        // Loading a kernel waits for the device. At a launch, that would
        // deadlock two kernels which wait for each other.
        for (const std::string &name : copy->kernelNames)
          if (auto kernel = copy->kernel(name))
            all.emplace(name, std::move(kernel));
      },
      [&] { return "cannot load the module on " + describe(device); });

  backend::Module &loaded = *(copies[&device] = std::move(copy));
  mayHaveGlobals = loaded.mayHaveGlobals;
  mayPrint = loaded.mayPrint;
  add(std::move(all), device);
  if (Settings::get().defersWaits && copies.size() == 1)
    for (const std::string &name : loaded.selfContainedKernels())
      if (Function *function = find(name.c_str()))
        function->isSelfContained = true;
  return loaded;
}

MGPU_ASIDE Function &Module::bind(Device &device, const std::string &name) {
  auto bindKernel = [&] {
    backend::Module &copy = loadOn(device);
    if (Function *known = find(name.c_str());
        known && known->kernels.of(device))
      return;
    Kernels unlisted;
    unlisted[name] = copy.kernel(name);
    if (!unlisted[name])
      refuse("the module has no such kernel; ", listKernels(copy.kernelNames));
    add(std::move(unlisted), device);
  };
  naming(bindKernel, [&] { return concat("kernel '", name, "'"); });
  return *find(name.c_str());
}

Device *Module::anyHolder() const {
  return copies.empty() ? nullptr : copies.begin()->first;
}

} // namespace mgpu
