// MGPU_TRACE among threads, graphs and exit handlers. Integration/Trace reads
// the whole output.

#include "MemoryHelpers.h"

#include <thread>

using namespace mgpu::test;

namespace {

template <typename Program>
void expectSummary(Program program, const char *pattern) {
  setenv("MGPU_TRACE", "summary", /*overwrite=*/1);
  EXPECT_EXIT(
      {
        program();
        std::exit(0);
      },
      testing::ExitedWithCode(0), pattern);
}

TEST(Trace, CountsEveryLaunchOfManyThreads) {
  expectSummary(
      [] {
        std::vector<std::jthread> threads(8);
        for (std::jthread &thread : threads)
          thread = std::jthread([] {
            for (int i = 0; i < 250; ++i) {
              uint32_t *word = deviceWords(1);
              run(kernel("fill"), word, 1u, 1u);
              mgpuMemFree(word, nullptr);
            }
          });
      },
      " 2000 [0-9. ]+ fill\n.* 2000 [0-9. ]+ mgpuLaunchKernel\n.*"
      "never freed: 0\n");
}

TEST(Trace, CountsLaunchesThatWouldBeReplayed) {
  setenv("MGPU_SYNC", "deferred", /*overwrite=*/1);
  expectSummary(
      [] {
        for (int i = 0; i < 1000; ++i)
          run(kernel("empty"));
      },
      " 1000 [0-9. ]+ empty\n");
}

TEST(Trace, CountsAGraphsLaunchesAndNotItsCapture) {
  if (onHip())
    GTEST_SKIP() << "HIP has no graphs";
  expectSummary(
      [] {
        MgpuFunction empty = kernel("empty");
        mgpuGraphBegin();
        run(empty);
        MgpuGraph graph = mgpuGraphEnd();
        for (int i = 0; i < 3; ++i)
          mgpuGraphLaunch(graph, nullptr);
      },
      "kernel\n +3 [0-9. ]+ (\\(graph\\)|empty)\n\n");
}

TEST(Trace, ABlockThatAnExitHandlerFreesIsNoLeak) {
  expectSummary(
      [] {
        static void *block = nullptr;
        std::atexit([] { mgpuMemFree(block, nullptr); });
        block = deviceWords(1);
      },
      "never freed: 0\n");
}

TEST(Trace, APageableDownloadCountsAsAWait) {
  expectSummary(
      [] {
        uint32_t word = 0;
        MgpuStream stream = mgpuStreamCreate();
        void *block = mgpuMemAlloc(sizeof word, stream, 0);
        for (int i = 0; i < 100; ++i)
          mgpuMemcpy(&word, block, sizeof word, stream);
      },
      "waiting: [0-9.]+ ms in 10[0-9] waits");
}

TEST(Trace, ListsOnlyTheLargestLeaks) {
  expectSummary(
      [] {
        for (size_t words = 1; words <= 12; ++words)
          deviceWords(words);
      },
      "never freed: 12, with 312 bytes; the largest are\n  48 bytes.*"
      "  12 bytes[^\n]*\ndevice times");
}

TEST(Trace, ReadingTimesSpoilsNoCapture) {
  REQUIRE_SIMULATOR();
  if (onHip())
    GTEST_SKIP() << "the capture is CUDA's";
  expectSummary(
      [] {
        MgpuFunction empty = kernel("empty");
        MgpuStream stream = mgpuStreamCreate();
        auto captured = static_cast<CUstream>(mgpuStreamCreate());
        launch(stream, empty);
        mgpuStreamSynchronize(stream);
        CUcontext context = nullptr;
        DRIVER(cuDevicePrimaryCtxRetain)(&context, 0);
        DRIVER(cuCtxSetCurrent)(context);
        DRIVER(cuStreamBeginCapture)(captured, CU_STREAM_CAPTURE_MODE_GLOBAL);
        std::jthread([&] { launch(stream, empty); }).join();
        CUgraph graph = nullptr;
        if (DRIVER(cuStreamEndCapture)(captured, &graph) != CUDA_SUCCESS)
          std::exit(2);
      },
      " 2 [0-9. ]+ empty\n");
}

TEST(Trace, WorkRunsEvenIfItCannotBeTimed) {
  REQUIRE_SIMULATOR();
  expectSummary(
      [] {
        uint32_t *word = deviceWords(1);
        MgpuStream stream = mgpuStreamCreate();
        MgpuFunction fill = kernel("fill");
        for (uint32_t nth : {1, 2, 3}) {
          simulator()->failCall("cuEventRecord", nth, /*out of memory*/ 2);
          launch(stream, fill, word, nth, 1u);
          if (download(word, 1, stream) != Words{nth})
            std::exit(2);
        }
      },
      " 3 [0-9. ]+ fill \\([123] not timed\\)");
}

} // namespace
