// Controls of the simulated driver, which LD_LIBRARY_PATH=build/simulated
// selects. It reads these variables when it is initialised:
//
//   MGPU_SIM_DEVICES         number of devices                       2
//   MGPU_SIM_MEMORY          bytes per device, with K, M or G        80G
//   MGPU_SIM_ARCH            per device, as 90,80; the last repeats  90
//   MGPU_SIM_DRIVER_VERSION  as cuDriverGetVersion gives it          13000
//   MGPU_SIM_PEERS           0 if devices cannot access each other     1
//   MGPU_SIM_SEED            decides the order of queued work        1
//   MGPU_SIM_HOST_ALIAS      1 if registered memory has another      0
//                            address on the device, as on WSL2
//   MGPU_SIM_CONCURRENT_MANAGED  0 if the host faults on managed     1
//                            memory while a kernel is unfinished
//   MGPU_SIM_READ_ONLY       0 if no flag pins read-only memory      1
//   MGPU_SIM_HOST_PAGE_TABLES  1 if read-only memory needs no flag   0
//
// LD_LIBRARY_PATH=build/simulated-hip selects the simulated HIP instead, which
// ignores MGPU_SIM_ARCH and MGPU_SIM_DRIVER_VERSION, and also reads:
//
//   MGPU_SIM_CHIP            of every device                         gfx90a
//   MGPU_SIM_HIP_VERSION     5, 6 or 7                               6

#ifndef MGPU_TEST_SUPPORT_SIMULATOR_H
#define MGPU_TEST_SUPPORT_SIMULATOR_H

#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace mgpu::test {

struct LiveObjects {
  /// Device, managed and pinned host memory together.
  uint64_t allocations, allocatedBytes;
  uint64_t registrations, registeredBytes;
  /// Without the one that the CUDA back end keeps for its graphs.
  uint64_t modules;
  uint64_t streams, events, contexts;
  /// Handles and address ranges of the virtual memory API.
  uint64_t virtualParts;
  /// Instantiated or not.
  uint64_t graphs;

  bool operator==(const LiveObjects &) const = default;
};

constexpr int allDevices = -1;

/// A table of C functions, which the driver exports as `mgpuSimulator`. All are
/// thread safe and work before cuInit. Driver functions go by their base name,
/// such as "cuMemAlloc"; null means any. cuGetProcAddress is never counted.
struct Simulator {
  uint64_t (*calls)(const char *name);

  /// Makes the `nth` such call from now (1 is the next) return `result` and do
  /// nothing. Replaces any earlier request; an `nth` of 0 only cancels.
  void (*failCall)(const char *name, uint64_t nth, int result);
  /// The name of the call that failCall hit, or null if none has been hit yet.
  const char *(*failedCall)();

  LiveObjects (*live)(int device);
  /// Kernels, copies, fills and waits that are queued and have not run.
  uint64_t (*pendingWork)();

  /// How often the driver was misused since this was last called. Each misuse
  /// is described on stderr, and a test that leaves one untaken fails.
  uint64_t (*takeViolations)();

  void (*reseed)(uint64_t seed);
  /// Does what the driver's exit handler does.
  void (*deinitialize)();

  /// Copies between two devices that went through the host.
  uint64_t (*stagedPeerCopies)();
};

/// Whether MGPU_BACKEND was hip when this was first called.
inline bool onHip() {
  static const bool answer = [] {
    const char *backend = std::getenv("MGPU_BACKEND");
    return backend && std::string_view(backend) == "hip";
  }();
  return answer;
}

/// The library that has the controls and cuGetProcAddress.
inline const char *driverFile() {
  return onHip() ? "libamdhip64.so.7" : "libcuda.so.1";
}

/// Loads the driver, without initialising it. Null unless it is simulated.
const Simulator *simulator();

/// The same, but null too if nothing has loaded the driver yet.
const Simulator *loadedSimulator();

} // namespace mgpu::test

#define REQUIRE_SIMULATOR()                                                    \
  if (!::mgpu::test::simulator())                                              \
  GTEST_SKIP() << "needs the simulated driver"

#define REQUIRE_REAL_GPU()                                                     \
  if (::mgpu::test::simulator())                                               \
  GTEST_SKIP() << "needs a real GPU"

#endif
