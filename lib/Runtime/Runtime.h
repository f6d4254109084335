// The process's one runtime: its parts, and its life from the first call to
// exit or fork.

#ifndef MGPU_RUNTIME_RUNTIME_H
#define MGPU_RUNTIME_RUNTIME_H

#include "Runtime/Callbacks.h"
#include "Runtime/Graphs.h"
#include "Runtime/Launcher.h"
#include "Runtime/MemRefs/Batches.h"
#include "Runtime/MemRefs/Operations.h"
#include "Runtime/Queries.h"
#include "Runtime/SparseProducts.h"
#include "Runtime/Trace/Tracer.h"

namespace mgpu {

class Runtime {
public:
  /// Never destroyed, since calls arrive after static destructors have run.
  /// Touches no driver.
  static Runtime &get() {
    static Runtime *runtime = create();
    return *runtime;
  }

  /// Runs `call`, once more after a trim if it is out of memory.
  template <typename Call>
  decltype(auto) run(Call &call) {
    if (!usable)
      refuseAllCalls();
    for (bool first = true;; first = false) {
      try {
        return call(*this);
      } catch (const Error &error) {
        if (!first || error.failure != Failure::OutOfMemory)
          throw;
        // Even if it finds nothing: another thread's trim may have come first.
        trimCaches();
      }
    }
  }

  /// Gives cached memory and modules back.
  void trimCaches();
  void warmUp(int device);
  /// Waits for the devices' work and callbacks.
  void synchronize(const std::vector<Device *> &chosen);

  /// The message for an error, with the suspects if it is a kernel fault. It
  /// spoils the thread's capture.
  std::string explain(const Error &error);
  /// True once a kernel fault has been explained.
  bool hasFaulted() const { return faulted; }
  /// Comes after the program's own destructors, which may free blocks.
  void finishTrace();

  const Settings &settings;
  Devices devices;
  Scopes scopes{devices};
  Scheduler scheduler{settings, devices, scopes};
  BadIndices badIndices;
  Streams streams{devices, scopes, scheduler, badIndices};
  Allocator allocator{settings, devices, scopes, scheduler, streams};
  HostRegistry hostRegistry{devices, scopes, scheduler};
  Modules modules{devices, scheduler};
  TensorMaps tensorMaps{settings, devices, scheduler, streams, allocator};
  Launcher launcher{settings,  devices,      scopes,  scheduler, streams,
                    allocator, hostRegistry, modules, tensorMaps};
  Temporaries temporaries{allocator};
  memrefs::OwnKernels ownKernels{modules, launcher};
  Transfers transfers{devices,   scheduler,    streams,
                      allocator, hostRegistry, ownKernels};
  memrefs::Executor executor{scheduler, allocator, transfers, temporaries,
                             ownKernels};
  memrefs::Operations memRefOperations{
      {devices, allocator, hostRegistry, transfers},
      streams,
      badIndices,
      executor};
  memrefs::Batches batches{{devices, allocator, hostRegistry, transfers},
                           scheduler,
                           streams,
                           temporaries,
                           ownKernels,
                           executor};
  Callbacks callbacks{devices, scheduler, streams, [this](const Error &error) {
                        reportFromCallbacks(error);
                      }};
  Graphs graphs{devices,   scopes,       scheduler, streams,
                allocator, hostRegistry, modules};
  Queries queries{devices, allocator, hostRegistry};
  Matrices matrices{allocator};
  SparseProducts sparse{devices,      scheduler, streams, allocator,
                        hostRegistry, transfers, matrices};

private:
  explicit Runtime(const Settings &settings);
  /// g++ inlines a constructor whatever its hint says.
  static Runtime *create();

  [[noreturn]] void refuseAllCalls() const;
  void reportFromCallbacks(const Error &error);
  void prepare(Device &device);
  void startTrace();
  void afterFork();
  void atExit();

  /// More than one only in a forked child.
  std::list<trace::Tracer> tracers;
  /// Why no call can be served, if the settings are to blame.
  std::string problem = settings.problem;
  /// Written only while the process has one thread.
  bool usable = false;
  std::atomic<bool> faulted = false;
  /// So that a trim ends only once what another has taken up is given back.
  std::mutex trimMutex;
};

} // namespace mgpu

#endif
