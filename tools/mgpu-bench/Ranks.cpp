// mgpu-bench-ranks: times mgpuCommAllReduce beside direct calls of NCCL, on one
// communicator. Each rank of a job of mpirun's runs it.

#include "Backend/Libraries.h"
#include "mgpu/mgpu.h"

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstdio>
#include <functional>
#include <vector>

namespace {

using Id = std::array<char, MGPU_COMM_ID_BYTES>;
using Clock = std::chrono::steady_clock;

struct Row {
  Row(void *data, int64_t size) : head{data, data, 0}, size(size) {}

  MgpuMemRef head;
  int64_t size, stride = 1;
};

/// In microseconds a call: until the work has finished, and on the host alone.
struct Times {
  void measure(int calls, MgpuStream stream,
               const std::function<void()> &call) {
    // This brings the ranks together.
    call();
    mgpuStreamSynchronize(stream);
    const Clock::time_point start = Clock::now();
    auto soFar = [&] {
      return std::chrono::duration<double, std::micro>(Clock::now() - start)
                 .count() /
             calls;
    };
    for (int i = 0; i < calls; ++i)
      call();
    onHost.push_back(soFar());
    mgpuStreamSynchronize(stream);
    whole.push_back(soFar());
  }

  std::vector<double> whole, onHost;
};

double medianOf(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void run() {
  constexpr int rounds = 15, ncclFloat32 = 7, ncclSum = 0;
  constexpr int64_t largest = int64_t{256} << 20;
  const mgpu::SharedLibrary library(mgpu::backend::libraries::nccl);
  auto *join = library.require<int(void **, int, Id, int)>("ncclCommInitRank");
  auto *allReduce =
      library.require<int(void *, void *, size_t, int, int, void *, void *)>(
          "ncclAllReduce");
  auto check = [](int result) {
    if (result != 0)
      mgpu::refuse("NCCL has failed with ", result);
  };
  const MgpuComm world = mgpuCommWorld();
  const int rank = mgpuCommRank(world), ranks = mgpuCommSize(world);
  Id id{};
  if (rank == 0)
    mgpuCommNewId(id.data());
  const Row shared(id.data(), id.size());
  mgpuCommBroadcast(1, &shared.head, MGPU_TYPE_I8, /*root=*/0, world,
                    /*stream=*/nullptr);
  void *nccl = nullptr;
  check(join(&nccl, ranks, id, rank));
  const MgpuComm comm = mgpuCommFromNccl(nccl);

  MgpuStream stream = mgpuStreamCreate();
  void *from = mgpuMemAlloc(largest, stream, 0),
       *to = mgpuMemAlloc(largest, stream, 0);
  mgpuMemset32(from, std::bit_cast<uint32_t>(1.0F), largest / sizeof(float),
               stream);
  if (rank == 0)
    std::printf("%d ranks, microseconds a call\n%10s %12s %12s %6s %12s %12s\n",
                ranks, "size", "NCCL", "mgpu", "ratio", "NCCL's host",
                "mgpu's host");
  for (int64_t bytes = 4096; bytes <= largest; bytes *= 16) {
    const Row source(from, bytes / 4), destination(to, bytes / 4);
    const int calls = int(std::clamp<int64_t>(largest / 4 / bytes, 1, 20));
    Times direct, ours;
    float last = 0;
    for (int round = 0; round < rounds; ++round) {
      direct.measure(calls, stream, [&] {
        check(allReduce(from, to, source.size, ncclFloat32, ncclSum, nccl,
                        stream));
      });
      mgpuMemset32(to, 0, source.size, stream);
      ours.measure(calls, stream, [&] {
        mgpuCommAllReduce(1, &destination.head, 1, &source.head, MGPU_TYPE_F32,
                          MGPU_REDUCE_ADD, comm, stream);
      });
    }
    mgpuMemcpy(&last, static_cast<float *>(to) + source.size - 1, sizeof last,
               stream);
    if (last != float(ranks))
      mgpu::refuse("the sum is ", last);
    if (rank == 0)
      std::printf("%10s %12.1f %12.1f %6.3f %12.1f %12.1f\n",
                  mgpu::formatBytes(bytes).c_str(), medianOf(direct.whole),
                  medianOf(ours.whole),
                  medianOf(ours.whole) / medianOf(direct.whole),
                  medianOf(direct.onHost), medianOf(ours.onHost));
  }
}

} // namespace

int main() try {
  run();
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "mgpu-bench-ranks: %s\n", error.what());
  return 1;
}
