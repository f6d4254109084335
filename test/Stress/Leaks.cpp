#include "Stress/Leaks.h"

#include "Support/Simulator.h"

#include <algorithm>
#include <dirent.h>
#include <malloc.h>
#include <unistd.h>

// A sanitizer has its own heap, and then defines this.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::weak]] size_t __sanitizer_get_current_allocated_bytes();

namespace mgpu::test {

/// Each step runs in each round, so a step that leaks makes each one grow.
constexpr size_t roundsToSettle = 100;
constexpr size_t roundsOfLongRun = 64;

void Leaks::switchOffHeapCaches(char **argv) {
  constexpr const char *off = "glibc.malloc.tcache_count=0";
  if (__sanitizer_get_current_allocated_bytes || std::getenv("GLIBC_TUNABLES"))
    return;
  setenv("GLIBC_TUNABLES", off, /*overwrite=*/1);
  execv("/proc/self/exe", argv);
  fail("the program cannot start itself again");
}

static int64_t heapBytes() {
  if (__sanitizer_get_current_allocated_bytes)
    return __sanitizer_get_current_allocated_bytes();
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

static int64_t entriesIn(const char *folder) {
  DIR *listing = opendir(folder);
  require(listing, "the process can list its files and threads");
  int64_t count = 0;
  while (const dirent *entry = readdir(listing))
    count += entry->d_name[0] != '.';
  closedir(listing);
  return count;
}

void Leaks::readExact(const std::string &name, int64_t value) {
  if (int64_t first = exact.emplace(name, value).first->second; first != value)
    fail("a leak: %s went from %jd to %jd", name.c_str(), first, value);
}

void Leaks::readSettling(const std::string &name, int64_t value,
                         int64_t slack) {
  Gauge &gauge = settling[name];
  gauge.slack = slack;
  gauge.hasRested |= !gauge.readings.empty() && value <= gauge.readings.back();
  gauge.readings.push_back(value);
  if (!gauge.hasRested && gauge.readings.size() > roundsToSettle)
    fail("a leak: %s grew in each of %zu rounds, from %jd to %jd", name.c_str(),
         roundsToSettle, gauge.readings.front(), value);
}

void Leaks::read() {
  CALL(mgpuMemTrim)();
  const bool isGpu = !setting.isCpu && !setting.isSimulated;
  for (int device = 0; device < setting.devices; ++device) {
    std::string where = " on device " + std::to_string(device);
    MgpuMemoryUsage usage{};
    for (int kind = 0; kind <= MGPU_MEMORY_EXPORTABLE; ++kind) {
      usage = *CALL(mgpuMemGetUsage)(device, kind);
      std::string what = "memory of kind " + std::to_string(kind) + where;
      readExact(what + " in use", usage.inUseBytes);
      readExact(what + " that a trim leaves", usage.cachedBytes);
    }
    if (!setting.isCpu)
      readSettling("bytes taken from the driver" + where,
                   CALL(mgpuGetDeviceInfo)(device)->totalBytes -
                       usage.freeBytes,
                   isGpu ? 64 << 20 : 0);
  }
  readSettling("bytes of host heap", heapBytes(), (isGpu ? 32 : 2) << 20);
  readSettling("threads", entriesIn("/proc/self/task"), 32);
  // A real driver opens files as it goes.
  if (int64_t files = entriesIn("/proc/self/fd"); isGpu)
    readSettling("open files", files, 16);
  else
    readExact("open files", files);
  if (!setting.isSimulated)
    return;
  require(simulator()->takeViolations() == 0, "the driver is used rightly");
  LiveObjects live = simulator()->live(allDevices);
  readExact("registrations", live.registrations);
  readExact("parts of exports", live.virtualParts);
  readSettling("the driver's allocations", live.allocations, 2);
  readSettling("modules", live.modules, 8);
  readSettling("streams", live.streams, 256);
  readSettling("events", live.events, 256);
  readSettling("graphs", live.graphs, 2 * 64 + 32);
}

bool Leaks::haveSettled() const {
  return std::ranges::all_of(
      settling, [](const auto &entry) { return entry.second.hasRested; });
}

void Leaks::conclude() const {
  for (const auto &[name, gauge] : settling) {
    const Numbers &all = gauge.readings;
    auto middle = all.begin() + all.size() / 2;
    std::printf("%s: %jd at first, %jd halfway, %jd at last\n", name.c_str(),
                all.front(), *middle, all.back());
    if (all.size() >= roundsOfLongRun &&
        *std::min_element(all.end() - all.size() / 8, all.end()) >
            *std::max_element(all.begin(), middle) + gauge.slack)
      fail("a leak: %s went on growing", name.c_str());
  }
}

} // namespace mgpu::test
