// The parts of a CPU device. Each must not outlive its context.

#ifndef MGPU_BACKEND_CPU_DEVICE_H
#define MGPU_BACKEND_CPU_DEVICE_H

#include "Backend/Backend.h"
#include "Backend/Cpu/Abi.h"
#include "Support/ThreadPool.h"

#include <map>

namespace mgpu::backend::cpu {

/// What the devices share.
struct Host {
  static size_t totalBytes() {
    static const size_t bytes = sysconf(_SC_PHYS_PAGES) * pageSize();
    return bytes;
  }

  /// Maps new memory, or the file if one is given, and makes it known.
  Address map(size_t bytes, MemoryKind kind, int device, int file = -1);
  void unmap(Address address);

  /// Empty if the CPU was asked for.
  const std::string whyNoGpu;
  ThreadPool pool{/*maxCores=*/UINT64_MAX};

  Mutex mutex;
  /// By end address.
  std::map<Address, PointerInfo> allocations ABSL_GUARDED_BY(mutex);
  size_t allocatedBytes ABSL_GUARDED_BY(mutex) = 0;
  /// Small allocations are cut from shared mappings, which are kept: the system
  /// limits how many mappings a process has. Freed ones wait here, by size.
  Range uncut ABSL_GUARDED_BY(mutex);
  std::multimap<size_t, Address> freedSmall ABSL_GUARDED_BY(mutex);
};

/// Captured tasks. Any order in which they were queued is one in which they may
/// run.
using Recording = std::shared_ptr<std::vector<Task>>;

/// One device's state.
struct Context {
  TaskQueue &queueOf(Stream stream) {
    return stream ? *reinterpret_cast<TaskQueue *>(stream) : defaultQueue;
  }

  // These fail once a kernel has faulted.
  void submit(Stream stream, Task task);
  void await(Marker marker);
  void synchronize(Stream stream) { await(host.pool.mark(queueOf(stream))); }
  void synchronizeDevice();

  /// Null unless the stream is capturing.
  Recording recordingOf(Stream stream);
  void capture(Stream stream, const Recording &into);
  /// Ends the capture on every stream that has joined it.
  Recording endCapture(Stream stream);

  Host &host;
  const int ordinal;
  Fault fault;
  TaskQueue defaultQueue{fault};

  std::atomic<bool> anyCapture = false;
  Mutex captureMutex;
  std::map<Stream, Recording> captures ABSL_GUARDED_BY(captureMutex);
};

std::unique_ptr<Queues> makeQueues(Context &context);
std::unique_ptr<Memory> makeMemory(Context &context);
std::unique_ptr<Graphs> makeGraphs(Context &context);
std::unique_ptr<Sharing> makeSharing(Context &context);
std::unique_ptr<Sparse> makeSparse(Context &context);
std::unique_ptr<DensePlan> planDense(Context &context,
                                     const kernels::Product &product);
std::unique_ptr<Module> loadModule(Context &context, const Image &image,
                                   bool isConcurrent);
std::unique_ptr<Kernel> makeKernel(Context &context, const Program &program,
                                   const CompiledKernel &code);

} // namespace mgpu::backend::cpu

#endif
