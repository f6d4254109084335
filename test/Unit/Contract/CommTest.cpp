// One rank's collectives, as the simulated NCCL shows them. The jobs of
// test/Integration/Comm have several ranks, but no sanitizer.

#include "Support/Driver.h"
#include "Support/RuntimeFixture.h"
#include "Support/View.h"

#include <thread>

#ifdef MGPU_TEST_HAS_NCCL
using namespace mgpu::test;

namespace {

class Comm : public testing::Test {
protected:
  void SetUp() override {
    if (!simulator() || onHip())
      GTEST_SKIP() << "needs the simulated CUDA driver";
  }

  static MgpuComm join() {
    char id[MGPU_COMM_ID_BYTES];
    mgpuCommNewId(id);
    return mgpuCommFromId(id, 0, 1);
  }

  static void addUp(void *to, void *from, int64_t count, MgpuComm comm,
                    MgpuStream stream) {
    mgpuCommAllReduce(1, Descriptors(to, View::dense({count})), 1,
                      Descriptors(from, View::dense({count})), MGPU_TYPE_I32,
                      MGPU_REDUCE_ADD, comm, stream);
  }
};

TEST_F(Comm, TheHostDoesNotWait) {
  const MgpuComm comm = join();
  uint32_t *words = deviceWords(2);
  MgpuStream stream = mgpuStreamCreate();
  mgpuMemset32(words, 5, 1, stream);
  auto waits = [] {
    return simulator()->calls("cuStreamSynchronize") +
           simulator()->calls("cuEventSynchronize") +
           simulator()->calls("cuCtxSynchronize");
  };
  const uint64_t before = waits();
  addUp(words + 1, words, 1, comm, stream);
  EXPECT_EQ(waits(), before);
  EXPECT_EQ(download(words + 1, 1, stream), Words{5});
}

TEST_F(Comm, ALackOfMemoryIsRetriedWithoutTheCollective) {
  const MgpuComm comm = join();
  // Past any workspace, so that it takes a block.
  constexpr int64_t count = 9 << 20;
  Words given(count, 3);
  uint32_t *words = deviceWords(count);
  simulator()->failCall("cuMemAlloc", 1, CUDA_ERROR_OUT_OF_MEMORY);
  testing::internal::CaptureStdout();
  addUp(words, given.data(), count, comm, nullptr);
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "ncclAllReduce 9437184 int32 sum\n");
  EXPECT_STREQ(simulator()->failedCall(), "cuMemAlloc");
  EXPECT_EQ(download(words + count - 1, 1, nullptr), Words{3});
}

TEST_F(Comm, ThreadsShareOneAndMakeTheirOwnAndNothingIsLeft) {
  const MgpuComm shared = join();
  testing::internal::CaptureStdout();
  std::vector<std::thread> threads(4);
  for (std::thread &thread : threads)
    thread = std::thread([&] {
      MgpuStream stream = mgpuStreamCreate();
      uint32_t *words = sharedWords(3);
      const MgpuComm own = join();
      // Long enough for the watchdogs to look.
      for (uint32_t trip = 0; trip < 30; ++trip) {
        mgpuMemset32(words, trip, 1, stream);
        addUp(words + 1, words, 1, shared, stream);
        addUp(words + 2, words + 1, 1, own, stream);
        std::this_thread::sleep_for(std::chrono::milliseconds(4));
        mgpuStreamSynchronize(stream);
        EXPECT_EQ(words[2], trip);
      }
      mgpuCommDestroy(own);
      mgpuMemFree(words, stream);
    });
  for (std::thread &thread : threads)
    thread.join();
  mgpuCommDestroy(shared);
  testing::internal::GetCapturedStdout();
  mgpuMemTrim();
  EXPECT_EQ(simulator()->live(0).allocations, 0U);
  EXPECT_LT(simulator()->live(0).events, 8U);
}

TEST_F(Comm, AGraphKeepsItsCommunicator) {
  const MgpuComm comm = join();
  uint32_t *words = deviceWords(2);
  mgpuGraphBegin();
  addUp(words + 1, words, 1, comm, nullptr);
  MgpuGraph graph = mgpuGraphEnd();
  testing::internal::CaptureStdout();
  mgpuCommDestroy(comm);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  mgpuMemset32(words, 8, 1, nullptr);
  mgpuGraphLaunch(graph, nullptr);
  EXPECT_EQ(download(words + 1, 1, nullptr), Words{8});
  testing::internal::CaptureStdout();
  mgpuGraphDestroy(graph);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "ncclCommDestroy\n");
}

} // namespace
#endif
