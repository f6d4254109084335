// The parts of a CPU device. Each must not outlive its context.

#ifndef MGPU_BACKEND_CPU_DEVICE_H
#define MGPU_BACKEND_CPU_DEVICE_H

#include "Backend/Backend.h"
#include "Backend/Cpu/Abi.h"
#include "Backend/Cpu/Arena.h"
#include "Backend/Cpu/Check/Sanitizer.h"

#include <absl/functional/function_ref.h>

namespace mgpu::backend::cpu {

constexpr uint32_t largestCluster = 8;

/// What the devices share.
struct Host {
  /// Maps new memory, or the file if one is given, and makes it known.
  Address map(size_t bytes, MemoryKind kind, int device, int file = -1);
  /// False if that has not given the address.
  bool unmap(Address address);
  PointerInfo describe(Address address);
  /// The allocation or the registered range around an address; else empty.
  Range findReachable(Address address);

  /// Empty if the CPU was asked for.
  const std::string whyNoGpu;
  /// Null without MGPU_CHECK.
  const std::unique_ptr<Sanitizer> sanitizer;
  ThreadPool pool{/*maxCores=*/UINT64_MAX};

  Mutex mutex;
  /// By end address.
  std::map<Address, PointerInfo> allocations ABSL_GUARDED_BY(mutex);
  std::map<Address, Range> pins ABSL_GUARDED_BY(mutex);
  size_t allocatedBytes ABSL_GUARDED_BY(mutex) = 0;
  /// Small allocations are cut from shared mappings, which are kept: the system
  /// limits how many mappings a process has. Freed ones wait here, by size.
  Range uncut ABSL_GUARDED_BY(mutex);
  std::multimap<size_t, Address> freedSmall ABSL_GUARDED_BY(mutex);
  /// With MGPU_CHECK, the ends of kernels that may be waiting for later work.
  std::vector<Marker> pollers ABSL_GUARDED_BY(mutex);
};

struct Job {
  Task task;
  /// Null unless it is to be checked.
  std::shared_ptr<const Footprint> footprint;
};

/// Captured jobs. Any order in which they were queued is one in which they may
/// run.
using Recording = std::shared_ptr<std::vector<Job>>;

/// With MGPU_CHECK, that of the kernel which the thread is running.
inline thread_local const std::shared_ptr<QueuedWork> *runningWork = nullptr;

/// A module's code, and a slower form for the launches with stray pointers.
struct Code {
  virtual ~Code() = default;
  virtual const Program &checkingReach() = 0;

  std::unique_ptr<Program> program;
  /// With MGPU_CHECK, a copy of its places that may outlive it.
  std::shared_ptr<const std::vector<std::string>> accessPlaces;
};

/// The work that a stream had been given at some moment.
struct Point {
  Marker marker;
  /// Only with MGPU_CHECK.
  std::shared_ptr<const StreamClock> clock;
};

/// One device's state.
struct Context {
  TaskQueue &queueOf(Stream stream) {
    return stream ? *reinterpret_cast<TaskQueue *>(stream) : defaultQueue;
  }

  // These fail once a kernel has faulted.
  void submit(Stream stream, Job job);
  /// `describe` is called only with MGPU_CHECK.
  void submit(Stream stream, Task task,
              absl::FunctionRef<Footprint()> describe);
  /// Makes the stream wait for another's work.
  void wait(Stream stream, const Point &point);
  void await(const Point &point);
  void synchronize(Stream stream) { await(mark(stream)); }
  void synchronizeDevice();

  Point mark(Stream stream);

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
std::unique_ptr<StructuredSparse> makeStructuredSparse(Context &context);
std::unique_ptr<DensePlan> planDense(Context &context,
                                     const kernels::Product &product);
std::unique_ptr<Module> loadModule(Context &context, const Image &image,
                                   bool isConcurrent);
std::unique_ptr<Kernel> makeKernel(Context &context, Code &code, size_t index);

} // namespace mgpu::backend::cpu

#endif
