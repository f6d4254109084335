// Pageable copies that are tiny, come from many threads, or find a busy stream.

#include "Copies.h"
#include "DropIn/DropIn.h"

#include <algorithm>
#include <atomic>
#include <memory>

namespace mgpu::bench {
namespace {

/// Only the call of mgpuMemcpy is timed.
Loop uploadBehindKernel(const Runtime &runtime, size_t bytes) {
  auto host = std::make_shared<std::vector<uint64_t>>(bytes / sizeof(uint64_t));
  MgpuStream stream = runtime.mgpuStreamCreate();
  void *device = runtime.allocate(bytes, stream);
  auto copy = [=, &runtime, kernels = Kernels(runtime)](void *to,
                                                        const void *from) {
    kernels.spin(stream, device, 20);
    double seconds =
        timeSteps(1, [&] { runtime.mgpuMemcpy(to, from, bytes, stream); });
    runtime.mgpuStreamSynchronize(stream);
    return seconds;
  };
  auto run = [=, &runtime](size_t count) {
    double seconds = 0;
    for (size_t i = 0; i < count; ++i) {
      // Or else the timed copy would find its data and its threads cold.
      runtime.copyAndWait(device, host->data(), bytes, stream);
      seconds += copy(device, host->data());
    }
    return seconds;
  };
  return {run, makeCopyLoop(Direction::ToDevice, *host, device, copy).check};
}

struct SmallCopy {
  enum Kind { Up, UpAndWait, UpAndLaunch, Down, OnDevice };
  const char *name;
  const char *description;
  Kind kind;
  size_t streamCount = 1;
  bool onOwnStream = false;
};

constexpr SmallCopy smallCopies[] = {
    {"up", "an upload", SmallCopy::Up},
    {"up-wait", "an upload and a wait", SmallCopy::UpAndWait},
    {"down", "a download", SmallCopy::Down},
    {"on-device", "a copy on the device", SmallCopy::OnDevice},
    {"up-launch", "an upload and a launch", SmallCopy::UpAndLaunch},
    {"2-streams-up", "an upload on each of two streams", SmallCopy::Up, 2},
    {"2-streams-up-launch", "an upload and a launch on each of two streams",
     SmallCopy::UpAndLaunch, 2},
    {"own-stream-up-launch", "an upload and a launch on a stream of the driver",
     SmallCopy::UpAndLaunch, 1, /*onOwnStream=*/true},
};

Loop copySmall(const Runtime &runtime, SmallCopy row) {
  using Data = std::array<uint64_t, 8>;
  constexpr Data given = {1, 2, 3, 4, 5, 6, 7, 8}, blank = {};
  struct Copy {
    MgpuStream stream;
    void *to, *from;
  };
  auto host = std::make_shared<Data>();
  std::vector<Copy> copies(row.streamCount);
  for (auto &[stream, to, from] : copies) {
    stream = row.onOwnStream ? static_cast<MgpuStream>(createDriverStream())
                             : runtime.mgpuStreamCreate();
    to = runtime.allocate(256, stream);
    runtime.copyAndWait(to, &blank, sizeof(Data), stream);
    from = host.get();
    if (row.kind == SmallCopy::Down || row.kind == SmallCopy::OnDevice) {
      from = runtime.allocate(256, stream);
      runtime.copyAndWait(from, &given, sizeof(Data), stream);
    }
    if (row.kind == SmallCopy::Down)
      to = host.get();
    else
      *host = given;
  }
  auto run = [=, &runtime, kernels = Kernels(runtime)](size_t count) {
    // A program that makes its own streams has a context current.
    if (row.onOwnStream)
      enterContext();
    double start = now();
    for (size_t i = 0; i < count; ++i)
      for (const Copy &copy : copies) {
        runtime.mgpuMemcpy(copy.to, copy.from, sizeof(Data), copy.stream);
        if (row.kind == SmallCopy::UpAndWait)
          runtime.mgpuStreamSynchronize(copy.stream);
        if (row.kind == SmallCopy::UpAndLaunch)
          kernels.nop(copy.stream, copy.to);
      }
    for (const Copy &copy : copies)
      runtime.mgpuStreamSynchronize(copy.stream);
    return now() - start;
  };
  auto check = [=, &runtime] {
    if (row.kind == SmallCopy::Down)
      return *host == given;
    return std::ranges::all_of(copies, [&](const Copy &copy) {
      Data result = blank;
      runtime.copyAndWait(&result, copy.to, sizeof(Data), copy.stream);
      return result == given;
    });
  };
  return {run, check};
}

Loop copyOnThreads(const Runtime &runtime, int threadCount, size_t bytes) {
  struct Share {
    std::vector<char> host;
    MgpuStream stream;
    void *device;
  };
  auto shares = std::make_shared<std::vector<Share>>();
  for (int i = 0; i < threadCount; ++i) {
    MgpuStream stream = runtime.mgpuStreamCreate();
    shares->push_back({std::vector<char>(bytes, i + 1), stream,
                       runtime.allocate(bytes, stream)});
  }
  auto run = [=, &runtime](size_t count) {
    std::atomic<size_t> next = 0;
    return timeOnThreads(threadCount, count, [&] {
      return [&runtime, bytes, &share = (*shares)[next++]] {
        char *host = share.host.data();
        runtime.mgpuMemcpy(share.device, host, bytes, share.stream);
        runtime.copyAndWait(host, share.device, bytes, share.stream);
      };
    });
  };
  // A byte that went astray on any trip stays wrong.
  auto check = [=, &runtime] {
    char value = 0;
    return std::ranges::all_of(*shares, [&](const Share &share) {
      std::vector<char> result(bytes);
      runtime.copyAndWait(result.data(), share.device, bytes, share.stream);
      return result == share.host &&
             result == std::vector<char>(bytes, ++value);
    });
  };
  return {run, check};
}

} // namespace

std::vector<Pattern> listTransferPatterns(const Options &options) {
  const size_t maxBytes = options.quick ? 64 * kib : gib;
  std::vector<Pattern> patterns;
  for (size_t size : {mib, 2 * mib, 8 * mib})
    patterns.push_back(
        {.name = "upload-behind-kernel/" + nameSize(size),
         .description =
             "how long an upload behind a 20 ms kernel holds the host",
         .makeLoop = with(uploadBehindKernel, std::min(size, maxBytes)),
         .rounds = 10,
         .steps = 1});
  for (const SmallCopy &row : smallCopies)
    patterns.push_back(
        {.name = std::string("small-copies/") + row.name,
         .description = std::string("64 bytes: ") + row.description,
         .makeLoop = with(copySmall, row),
         .rounds = 8,
         .steps = 2000});
  for (auto [threadCount, size] : {std::pair<int, size_t>(16, 256),
                                   {16, 64 * kib},
                                   {4, 8 * mib},
                                   {16, 2 * mib},
                                   {16, 8 * mib}})
    patterns.push_back(
        {.name = "threads-copying/" + std::to_string(threadCount) + "x" +
                 nameSize(size),
         .description = "an upload, a download and a wait on each thread, per "
                        "round trip overall",
         .makeLoop = with(copyOnThreads, threadCount, std::min(size, maxBytes)),
         .rounds = 6,
         .steps = size_t(threadCount) * (size < mib ? 200 : 8)});
  return patterns;
}

} // namespace mgpu::bench
