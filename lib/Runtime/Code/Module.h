// One image, its copy on each device, and its kernels. Only one thread at a
// time may load or bind; any may look things up.

#ifndef MGPU_RUNTIME_CODE_MODULE_H
#define MGPU_RUNTIME_CODE_MODULE_H

#include "Runtime/Core/Devices.h"
#include "Runtime/Core/HandleTable.h"

#include <list>
#include <map>
#include <unordered_map>

namespace mgpu {

class Module;

/// A kernel, on whichever devices have loaded it.
struct Function {
  using Arguments = std::array<std::atomic<Address>, 48>;

  Function(Module &module, std::string name, std::string place)
      : module(module), name(std::move(name)), place(std::move(place)) {}

  /// As messages name it.
  std::string title() const {
    return "'" + name + "'" + (place.empty() ? "" : " at " + place);
  }

  Module &module;
  const std::string name;
  /// Its source line; empty if the image has none.
  const std::string place;
  void *handle = nullptr;
  /// It is known to touch only what its arguments point at, and neither to
  /// print nor to wait for other work. Looked into only with deferred waits.
  std::atomic<bool> isSelfContained = false;
  PerDevice<std::atomic<backend::Kernel *>> kernels{};
  /// The first parameters of its last launch, for the message of a fault.
  mutable Arguments lastArguments{};
};

class Module {
public:
  Module(backend::Image image, HandleTable<Function> &functionHandles)
      : image(std::move(image)), functionHandles(functionHandles) {}
  ~Module() { unload(); }

  /// Waits for the devices that have a copy. Nothing may be looked up
  /// meanwhile.
  void unload();

  bool isOn(Device &device) const { return copies.contains(&device); }
  /// The slow part of loadOn, for several modules at once. A failure is left
  /// for loadOn to meet.
  void compileFor(Device &device);
  /// Loads the image, unless the device has it.
  backend::Module &loadOn(Device &device);
  /// Loads what is missing, and fails if there is no such kernel.
  Function &bind(Device &device, const std::string &name);
  /// Null if no device has a copy.
  Device *anyHolder() const;
  /// Null if no device has told of that kernel yet.
  Function *find(std::string_view name) const;

  const backend::Image image;
  /// Both are true until a device has loaded the image.
  std::atomic<bool> mayHaveGlobals = true, mayPrint = true;

private:
  using Index = std::unordered_map<std::string_view, Function *>;
  using Kernels = std::map<std::string, std::unique_ptr<backend::Kernel>>;

  const backend::Image &imageFor(const Device &device);
  void add(Kernels added, Device &device);

  /// The driver waits for the device to load a kernel, which at a launch would
  /// deadlock two kernels that wait for each other. So a device loads them all
  /// with the image. But MLIR 19 reloads an image around each launch, and then
  /// a kernel is loaded when it is looked up.
  bool isLazy = false;
  std::set<std::string> selfContained;
  HandleTable<Function> &functionHandles;
  std::atomic<const Index *> index = nullptr;
  /// Readers take no lock, so an index is replaced rather than changed.
  std::list<Index> indexes;
  std::list<Function> functions;
  /// Those of a bundle that devices have taken, by chip.
  std::map<std::string, backend::Image> parts;
  std::map<Device *, std::unique_ptr<backend::Module>> copies, compiled;
  std::vector<std::unique_ptr<backend::Kernel>> kernels;
};

} // namespace mgpu

#endif
