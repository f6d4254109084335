// The process's one runtime: its parts, and its life from the first call to
// exit or fork. Thread safe.

#ifndef MGPU_RUNTIME_RUNTIME_H
#define MGPU_RUNTIME_RUNTIME_H

#include "Runtime/Ops/Callbacks.h"
#include "Runtime/Ops/Comm/Communicators.h"
#include "Runtime/Ops/Dense/Products.h"
#include "Runtime/Ops/Launcher.h"
#include "Runtime/Ops/MemRefs/Batches.h"
#include "Runtime/Ops/MemRefs/Operations.h"
#include "Runtime/Ops/Queries.h"
#include "Runtime/Ops/SparseProducts.h"
#include "Runtime/Ops/Tokens.h"

namespace mgpu {

class Runtime : public Resources {
public:
  /// Never destroyed, since calls arrive after static destructors have run.
  /// Touches no driver.
  static Runtime &get() {
    static auto *runtime = new Runtime(Settings::get());
    return *runtime;
  }

  /// These come before and after each call. The second loads the modules on a
  /// device that lacks them.
  void enterCall() const {
    if (state != Usable)
      refuseCall();
  }
  void leaveCall(bool wasLoad) noexcept {
    if (devices.opened() != prepared)
      prepareDevices();
    if (!wasLoad)
      modules.attachOpenDevices();
    devices.restoreThread();
  }

  /// From now on, a crash of host code on device memory gets a message.
  static void explainCrashes();
  void *loadModule(std::string_view image, std::optional<int> optLevel);
  void unloadModule(const void *handle);
  void warmUp(int device);
  /// Waits for the devices' work and callbacks.
  void synchronize(DeviceSet chosen);

  /// Comes after the program's own destructors, which may free blocks.
  void finishTrace();

  Reporter reporter{*this};
  Tokens tokens{*this};
  Callbacks callbacks{*this, reporter};
  TensorMaps tensorMaps{*this};
  Launcher launcher{*this, tensorMaps};
  Transfers transfers{*this};
  memrefs::Executor executor{*this, transfers};
  memrefs::Operations memRefOperations{*this, transfers, executor};
  memrefs::Batches batches{*this, transfers, executor};
  dense::Products denseProducts{*this, transfers};
  comm::Collectives collectives{*this, transfers, executor};
  comm::Messages messages{collectives};
  comm::Communicators communicators{*this, collectives, messages};
  Queries queries{*this};
  Matrices matrices{allocator};
  SparseProducts sparse{*this, transfers, matrices};

private:
  enum State { Usable, BadSettings, Forked, Abandoned };

  explicit Runtime(const Settings &settings);

  [[noreturn]] void refuseCall() const;
  void prepareDevices() noexcept;
  bool drainForExit();
  void afterFork();
  void atExit();
  void endCommunication(int exitStatus);

  std::atomic<State> state = Usable;
  /// Why no call can be served, if the settings are to blame.
  std::string problem = settings.problem;
  std::atomic<DeviceSet> prepared = 0;
};

} // namespace mgpu

#endif
