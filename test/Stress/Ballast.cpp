#include "Stress/Ballast.h"

#include <mutex>
#include <thread>

namespace mgpu::test {

constexpr int64_t headroom = 256 << 20;
constexpr int64_t pieceBytes = 512 << 20;

static std::mutex ballastMutex;
static std::vector<void *> ballastBlocks;

static void dropBallast() {
  std::lock_guard lock(ballastMutex);
  for (; !ballastBlocks.empty(); ballastBlocks.pop_back())
    mgpuMemFree(ballastBlocks.back(), /*stream=*/nullptr);
}

static void waitOrGiveWay(int tries) {
  Ballast::waits.fetch_add(1, std::memory_order_relaxed);
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  // The waiting threads' own blocks may be all that fills the device.
  if (tries == 200) {
    Ballast::reliefs.fetch_add(1, std::memory_order_relaxed);
    // This thread may be capturing, and its graph would keep the blocks.
    std::thread(dropBallast).join();
  }
}

static MgpuMemoryUsage useDevice(int device) {
  CALL(mgpuSetDefaultDevice)(device);
  return *CALL(mgpuMemGetUsage)(device, MGPU_MEMORY_DEVICE);
}

Ballast::Ballast(const Setting &setting) : setting(setting) {
  for (int device = 0; device < setting.devices; ++device) {
    int64_t spare = useDevice(device).freeBytes - headroom;
    require(spare >= pieceBytes, "each device has 768 MiB free");
    while (spare >= pieceBytes) {
      int64_t size = spare >= 17 * pieceBytes ? 16 * pieceBytes : spare;
      ballastBlocks.push_back(
          CALL(mgpuMemAlloc)(size, /*stream=*/nullptr, /*hostShared=*/0));
      spare = useDevice(device).freeBytes - headroom;
    }
  }
  waitForMemory = waitOrGiveWay;
}

Ballast::~Ballast() {
  waitForMemory = nullptr;
  // Whatever the caches hold by now, one block can have it.
  for (int device = 0; device < setting.devices; ++device) {
    MgpuMemoryUsage usage = useDevice(device);
    if (int64_t size = usage.freeBytes + usage.cachedBytes - (64 << 20);
        size > 0)
      CALL(mgpuMemFree)(
          CALL(mgpuMemAlloc)(size, /*stream=*/nullptr, /*hostShared=*/0),
          /*stream=*/nullptr);
  }
  dropBallast();
}

} // namespace mgpu::test
