// One image, its copy on each device, and its kernels.

#ifndef MGPU_RUNTIME_MODULE_H
#define MGPU_RUNTIME_MODULE_H

#include "Runtime/Devices.h"
#include "Runtime/HandleTable.h"

#include <list>
#include <map>

namespace mgpu {

class Module;

/// A kernel, on whichever devices have loaded it.
struct Function {
  Function(Module &module, std::string name)
      : module(module), name(std::move(name)) {}

  Module &module;
  const std::string name;
  void *handle = nullptr;
  /// Looked into only with deferred waits.
  std::atomic<bool> isSelfContained = false;
  PerDevice<std::atomic<backend::Kernel *>> kernels{};
};

/// Only one thread at a time may load or bind; any may look things up.
class Module {
public:
  Module(backend::Image image, HandleTable<Function> &functionHandles)
      : image(std::move(image)), functionHandles(functionHandles) {}
  /// No work may be using it.
  ~Module();

  /// Loads the image and all its kernels, unless the device has them.
  backend::Module &loadOn(Device &device);
  /// Loads what is missing, and fails if there is no such kernel.
  Function &bind(Device &device, const std::string &name);
  /// Null if no device has a copy.
  Device *anyHolder() const;

  /// Null if no device has loaded that kernel yet.
  Function *find(const char *name) const {
    const Index *current = index;
    if (!current)
      return nullptr;
    // MLIR gives most kernels a module of their own.
    if (Function *only = onlyFunction;
        only && std::strcmp(only->name.c_str(), name) == 0)
      return only;
    auto found = current->find(name);
    return found == current->end() ? nullptr : found->second;
  }

  const backend::Image image;
  /// Both are true until a device has loaded the image.
  std::atomic<bool> mayHaveGlobals = true;
  std::atomic<bool> mayPrint = true;

private:
  using Index = std::map<std::string_view, Function *>;
  using Kernels = std::map<std::string, std::unique_ptr<backend::Kernel>>;

  void add(Kernels added, Device &device);

  HandleTable<Function> &functionHandles;
  std::atomic<const Index *> index = nullptr;
  std::atomic<Function *> onlyFunction = nullptr;
  /// Readers take no lock, so an index is replaced rather than changed.
  std::list<Index> indexes;
  std::list<Function> functions;
  std::map<Device *, std::unique_ptr<backend::Module>> copies;
  std::vector<std::unique_ptr<backend::Kernel>> kernels;
};

} // namespace mgpu

#endif
