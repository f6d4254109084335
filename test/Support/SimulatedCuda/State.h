// The simulated driver's objects, and the checks that its functions share.
// Everything here is guarded by `state().mutex`, which only a wait lets go of.

#ifndef MGPU_TEST_SUPPORT_SIMULATEDCUDA_STATE_H
#define MGPU_TEST_SUPPORT_SIMULATEDCUDA_STATE_H

#include "Support/SimulatedCuda/Image.h"
#include "Support/SimulatedQueues.h"

#include <chrono>
#include <cuda.h>
#include <map>
#include <set>
#include <span>
#include <string>
#include <unordered_map>

namespace mgpu::test::cuda {

// An H100's limits.
constexpr unsigned multiprocessors = 132;
constexpr unsigned maxBlockThreads = 1024;
constexpr unsigned maxBlock[] = {1024, 1024, 64};
constexpr unsigned maxGrid[] = {INT32_MAX, 65535, 65535};
constexpr unsigned defaultSharedBytes = 48 << 10;
constexpr unsigned optInSharedBytes = 227 << 10;

/// Thrown to end a driver function with an error.
struct Failure {
  CUresult result;
};

inline void require(bool ok, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  if (!ok)
    throw Failure{otherwise};
}

/// Records misuse that a real driver might let pass, or crash on.
void recordViolation(const std::string &what);
[[noreturn]] void violate(CUresult result, const std::string &what);

/// Work that was captured or added, in an order in which it may run.
struct Graph {
  struct Node {
    Work work;
    std::set<size_t> after;
    /// What an update may not change.
    std::vector<const void *> identity;
  };

  int device;
  std::vector<Node> nodes;
  std::vector<std::shared_ptr<void>> userObjects;
  /// For an instantiated one.
  Marker latestLaunch;
};

struct Stream;

struct Capture {
  Stream *origin;
  CUgraph handle;
  CUstreamCaptureMode mode;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_ACTIVE;
};

/// The nodes that a capturing stream, or its event, is behind.
struct CapturePoint {
  std::shared_ptr<Capture> capture;
  std::set<size_t> tails;
};

struct Stream : CapturePoint {
  int device;
  QueueRef queue;
  int priority = 0;
};

struct Event {
  int device;
  bool isTimed;
  /// One for each queue that it covers.
  std::vector<Marker> markers;
  /// Written once they are reached.
  std::shared_ptr<std::chrono::steady_clock::time_point> time;
  CapturePoint captured;
};

struct Module {
  int device;
  Image image;
  std::vector<CUfunction> functions;
};

struct Function {
  int device;
  std::shared_ptr<Module> module;
  const Kernel *kernel;
  int maxDynamicShared;
  bool largeClusters = false;
  bool loaded = false;
  bool isGone = false;
};

/// A device and its primary context, whose handle is this object's address.
struct Device {
  int ordinal;
  unsigned arch;
  uint64_t totalBytes, usedBytes = 0;
  unsigned retains = 0;
  CUresult fault = CUDA_SUCCESS;
  std::shared_ptr<Stream> nullStream;
  std::set<int> enabledPeers;

  CUcontext context() { return reinterpret_cast<CUcontext>(this); }
};

/// Unique across kinds and never reused, so that misuse cannot go unseen.
void *newHandle();

/// Memory that the driver knows.
struct Region {
  enum Kind { OnDevice, Managed, Pinned, Registered };

  int device;
  Kind kind;
  CUdeviceptr begin, end;
  bool readOnly = false;
  /// It is part of a module.
  bool isVariable = false;
  /// Tells it from a later region at the same address.
  const void *identity = newHandle();

  bool onHost() const { return kind == Pinned || kind == Registered; }
};

/// The live objects of one kind. They are shared, so that one stays valid
/// through a wait during which another thread destroys it.
template <typename Handle, typename Object>
struct Handles {
  const char *kind;
  std::unordered_map<Handle, std::shared_ptr<Object>> live;

  Handle add(Object object) {
    auto handle = static_cast<Handle>(newHandle());
    live[handle] = std::make_shared<Object>(std::move(object));
    return handle;
  }

  std::shared_ptr<Object> get(Handle handle) const {
    auto found = live.find(handle);
    if (found == live.end())
      violate(CUDA_ERROR_INVALID_HANDLE, std::string("not a live ") + kind);
    return found->second;
  }
};

struct State {
  enum Phase { Fresh, Ready, Forked, Deinitialized };

  std::mutex mutex;
  Phase phase = Fresh;
  uint64_t violations = 0;
  std::vector<Device> devices;
  SimulatedQueues queues{/*seed=*/1};
  std::map<CUdeviceptr, Region> regions;
  /// The virtual memory API's handles are files, and its ranges are by address.
  std::set<int> files;
  std::map<CUdeviceptr, size_t> reservations;
  uint64_t stagedPeerCopies = 0;
  /// Kernels may know registered memory by an address with one more bit.
  CUdeviceptr aliasBit = 0;
  bool hasConcurrentManagedAccess = true, pinsReadOnly = true,
       usesHostPageTables = false;
  /// Without concurrent access, managed pages are closed while this is not 0.
  uint64_t unfinishedKernels = 0;

  /// The simulated HIP changes these two. It waits neither to unload a module
  /// nor for a copy between pinned ranges, and has no opt-in for shared memory.
  Image (*read)(const char *bytes, unsigned arch) = readImage;
  bool isHip = false;
  Handles<CUstream, Stream> streams{"stream"};
  Handles<CUevent, Event> events{"event"};
  Handles<CUgraph, Graph> graphs{"graph"};
  Handles<CUgraphExec, Graph> executables{"executable graph"};
  Handles<CUmodule, Module> modules{"module"};
  Handles<CUfunction, Function> functions{"function"};
};

/// Never destroyed, since calls arrive after static destructors.
State &state();

// Devices.cpp

int driverVersion();
void deinitialize();
Device &deviceAt(int ordinal);
bool arePeers(int ordinal, int other);

// Contexts.cpp

Device &deviceOf(CUcontext context);
void retain(Device &device);
void setCurrent(Device *device);
/// Null if the thread has no context.
Device *currentDevice();
/// For calls that do work: a context must be current, and must not have
/// faulted. If `owner` is given, it must be that device's.
Device &useDevice(int owner = -1);

// Streams.cpp

/// A stream, or the null stream, whose context is current.
std::shared_ptr<Stream> useStream(CUstream handle);
/// The same for a launch, a copy or a wait, which take their context from the
/// stream from CUDA 13 on. Before that they fail, which is no misuse.
std::shared_ptr<Stream> useStreamInAnyContext(CUstream handle);
/// Queues work, unless the stream is capturing.
void submit(Stream &stream, Work work, size_t heldBytes = 0);
/// The stream's queue, after ordering the null stream and blocking streams.
const QueueRef &orderedQueue(const Stream &stream);
/// These fail if the device faults, or if the wait can never end.
void waitFor(Device &device, const Marker &marker);
void waitForDevice(Device &device);

/// Makes the failure of some work stick to its context, and drops later work.
template <typename Body>
Work onDevice(int ordinal, Body body) {
  return [ordinal, body = std::move(body)]() mutable {
    Device &device = deviceAt(ordinal);
    try {
      return device.fault == CUDA_SUCCESS ? body() : Progress::Done;
    } catch (const Failure &failure) {
      device.fault = failure.result;
      return Progress::Done;
    }
  };
}

// Graphs.cpp

/// Adds a node behind the capturing stream's last.
void addToCapture(Stream &stream, Work work);
/// A node's handle is its index plus 1.
CUgraphNode addNode(CUgraph graph, std::span<const CUgraphNode> dependencies,
                    Graph::Node node);
/// Launches that are queued already keep the old work.
void updateNode(CUgraphExec executable, CUgraphNode handle, Graph::Node node);
/// Makes the stream wait for an event, if either is part of a capture.
bool waitInCapture(Stream &stream, const Event &event);
/// These fail, and spoil the captures that forbid a wait for the whole device,
/// or an allocation or a wait for an event by this thread.
void requireNoCapture(const Device &device);
void requireRelaxedRules();

// Memory.cpp

/// The region that holds the address; null for pageable memory.
const Region *regionAt(CUdeviceptr address);
void releaseRegion(CUdeviceptr begin);
/// Without concurrent access, keeps the host off managed memory until it has
/// run.
Work closingManagedMemory(Work kernel);

// Modules.cpp

/// The driver loads a kernel at its first use, and waits for the device then.
void loadLazily(Function &function);

} // namespace mgpu::test::cuda

#endif
