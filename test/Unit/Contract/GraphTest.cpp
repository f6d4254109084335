// Capturing compiled code, and replaying it.

#include "Support/View.h"
#include "Unit/Contract/GraphFixture.h"

#include <algorithm>
#include <random>
#include <sys/mman.h>
#include <thread>

using namespace mgpu::test;

namespace {

TEST_F(Graph, RunsNothingUntilItIsLaunchedAndThenKeepsEveryWait) {
  MgpuGraph graph = capture([&] {
    for (int i = 0; i < 4; ++i) {
      addThree();
      mgpuDeviceSynchronize();
    }
  });
  EXPECT_EQ(seenOn(nullptr), latest);
  for (StreamKind kind : streamKinds()) {
    MgpuStream stream = makeStream(kind);
    writeLate(stream);
    for (int i = 0; i < 20; ++i)
      EXPECT_EQ(mgpuGraphLaunch(graph, stream), stream);
    EXPECT_EQ(seenOn(stream), latest += 20 * 12);
  }
}

TEST_F(Graph, LaunchesOnTwoStreamsDoNotShareItsTemporariesAtOnce) {
  MgpuGraph graph = capture([&] { addThree(); });
  MgpuStream streams[] = {mgpuStreamCreate(), mgpuStreamCreate()};
  for (int i = 0; i < 40; ++i)
    mgpuGraphLaunch(graph, streams[i % 2]);
  mgpuGraphDestroy(graph);
  EXPECT_EQ(seenOn(nullptr), latest + 40 * 3);
}

TEST_F(Graph, StreamsThatDoNotWaitForEachOtherStayApart) {
  skipOnCpu("a device that runs a graph's branches at once");
  uint32_t *words = deviceWords(3);
  mgpuMemset32(words, 0, 3, nullptr);
  MgpuGraph graph = capture([&] {
    for (int i = 1; i <= 2; ++i)
      launch(mgpuStreamCreate(), kernel("meet"), words, words + i);
  });
  EXPECT_EQ(download(words, 3, mgpuGraphLaunch(graph, nullptr)),
            (Words{2, 1, 1}));
}

TEST_F(Graph, TakesMoreStreamsThanItHasBranchesAndOnesMadeBefore) {
  uint32_t *words = deviceWords(41);
  MgpuStream earlier = mgpuStreamCreate();
  MgpuGraph graph = capture([&] {
    mgpuMemset32(words + 40, 6, 1, earlier);
    for (int i = 0; i < 40; ++i)
      mgpuMemset32(words + i, 6, 1, mgpuStreamCreate());
  });
  mgpuMemset32(words, 0, 41, earlier);
  EXPECT_EQ(download(words, 41, mgpuGraphLaunch(graph, earlier)), Words(41, 6));
}

TEST_F(Graph, KeepsWhatItUsesUntilItIsDestroyed) {
  uint64_t before = bytesInUse();
  uint32_t *input = deviceWords(1);
  mgpuMemset32(input, 70, 1, nullptr);
  MgpuModule module = loadBump();
  MgpuGraph graph = capture([&] {
    run(kernel("copy"), word, input, 1u);
    for (int i = 0; i < 10; ++i)
      addThree();
    run(mgpuModuleGetFunction(module, "bump"), input);
  });
  EXPECT_EQ(bytesInUse(), before + 2 * uint64_t{256})
      << "one temporary serves all";
  mgpuMemFree(input, nullptr);
  expectError([&] { mgpuMemFree(input, nullptr); }, MGPU_ERROR_INVALID_ARGUMENT,
              {"double free"});
  mgpuModuleUnload(module);
  mgpuMemTrim();
  uint32_t *other = deviceWords(1000);
  mgpuMemset32(other, 1, 1000, nullptr);
  EXPECT_EQ(seenOn(mgpuGraphLaunch(graph, nullptr)), 100u);
  EXPECT_EQ(seenOn(mgpuGraphLaunch(graph, nullptr)), 72u);
  EXPECT_EQ(download(other, 1000, nullptr), Words(1000, 1));
  mgpuMemFree(other, nullptr);
  mgpuGraphDestroy(graph);
  EXPECT_EQ(bytesInUse(), before);
}

TEST_F(Graph, ReadsPinnedMemoryWhenItRunsAndItsDestroyWaitsForThat) {
  auto *pinned = static_cast<uint32_t *>(mgpuMemAllocHost(8));
  MgpuGraph graph = capture([&] {
    launch(nullptr, delay, lateMicroseconds);
    mgpuMemcpy(word, pinned, 4, nullptr);
    mgpuMemcpy(pinned + 1, word, 4, nullptr);
  });
  pinned[0] = 33;
  mgpuGraphLaunch(graph, mgpuStreamCreate());
  mgpuGraphDestroy(graph);
  EXPECT_EQ(pinned[1], 33u);
}

TEST_F(Graph, TakesTheFirstUseOfAMemRefOperation) {
  if (simulator())
    GTEST_SKIP() << "needs a device that runs the runtime's own kernels";
  uint32_t *words = deviceWords(4), five = 5;
  mgpuMemset32(words, 0, 4, nullptr);
  MgpuGraph graph = capture([&] {
    mgpuMemRefFill(1, Descriptors(words, {1, {2}, {2}}), &five, 4, nullptr);
  });
  EXPECT_EQ(download(words, 4, mgpuGraphLaunch(graph, nullptr)),
            (Words{0, 5, 0, 5}));
}

TEST_F(Graph, WhatCannotBeCapturedFailsAndLeavesTheRuntimeUsable) {
  uint32_t host = 0, registered = 0;
  MgpuEvent timed = mgpuEventCreateTimed();
  MgpuGraph empty = capture([] {});
  expectUncapturable([&] { mgpuMemcpy(&host, word, 4, nullptr); }, "pageable");
  expectUncapturable([&] { mgpuMemcpy(word, &host, 4, nullptr); }, "pageable");
  expectUncapturable([&] { mgpuMemset32(&host, 1, 1, nullptr); }, "pageable");
  expectUncapturable([&] { mgpuEventRecord(timed, nullptr); }, "timed event");
  expectUncapturable(
      [] { mgpuStreamAddCallback([](void *) {}, nullptr, nullptr); },
      "callback");
  expectUncapturable([&] { mgpuGraphLaunch(empty, nullptr); }, "another graph");
  expectUncapturable(mgpuGraphBegin, "already");
  expectUncapturable([&] { mgpuMemHostUnregister(&registered); }, "unregister");
  expectUncapturable([&] { mgpuMemHostRegister(&registered, 4); },
                     "registration");
  EXPECT_EQ(host, 0u);
}

TEST_F(Graph, HoldsAFillOfMemoryThatWasRegisteredInParts) {
  Words host(4);
  char *inside = reinterpret_cast<char *>(host.data()) + 5;
  mgpuMemHostRegister(host.data(), 16);
  mgpuMemHostRegister(inside, 2);
  MgpuGraph graph =
      capture([&] { mgpuMemset32(host.data(), 0x01020304, 4, nullptr); });
  EXPECT_EQ(host, Words(4));
  mgpuMemHostRegister(host.data(), 16);
  mgpuMemHostUnregister(host.data());
  mgpuStreamSynchronize(mgpuGraphLaunch(graph, nullptr));
  EXPECT_EQ(host, Words(4, 0x01020304));
  mgpuMemHostUnregister(inside);
  mgpuMemHostUnregister(host.data());
}

/// Has the memory pinned afresh, and in three parts.
void registerInside(std::string &host) {
  mgpuMemHostRegister(&host[host.size() / 2], 1);
}

/// The graph copies the first half of `host` to its second.
void expectCopiesOf(std::string &host, const std::function<void()> &replay) {
  std::mt19937 random(host.size());
  for (int round = 0; round < 2; ++round) {
    std::ranges::generate(host, random);
    std::string half = host.substr(0, host.size() / 2);
    replay();
    ASSERT_TRUE(host == half + half) << half.size() << " bytes";
    registerInside(host);
  }
  for (size_t at : {host.size() / 2, host.size() / 2, size_t{0}})
    mgpuMemHostUnregister(&host[at]);
}

TEST_F(Graph, ItsCopiesOfRegisteredMemoryOutliveNewRegistrations) {
  for (size_t bytes : {1, 100, 4097, 1 << 20}) {
    std::string host(2 * bytes, '\0');
    mgpuMemHostRegister(host.data(), host.size());
    MgpuGraph graph = capture([&] {
      char *temporary = reinterpret_cast<char *>(deviceWords(bytes));
      mgpuMemcpy(temporary, host.data(), bytes, nullptr);
      View all = View::dense({int64_t(bytes)});
      mgpuMemRefCopy(1, Descriptors(&host[bytes], all), 1,
                     Descriptors(temporary, all), 1, nullptr);
      mgpuMemFree(temporary, nullptr);
      std::jthread([&] {
        registerInside(host);
        mgpuMemHostUnregister(&host[bytes]);
      }).join();
    });
    expectCopiesOf(
        host, [&] { mgpuStreamSynchronize(mgpuGraphLaunch(graph, nullptr)); });
    mgpuGraphDestroy(graph);
  }
}

TEST_F(Graph, TheCallersCopiesOfRegisteredMemoryOutliveNewRegistrations) {
  CUstream stream = native(makeStream(StreamKind::Foreign));
  std::string host(8, '\0');
  mgpuMemHostRegister(host.data(), host.size());
  ASSERT_CUDA(
      DRIVER(cuStreamBeginCapture)(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  mgpuMemcpy(word, host.data(), 4, stream);
  mgpuMemcpy(&host[4], word, 4, stream);
  expectError([&] { mgpuMemcpy(&latest, host.data(), 4, stream); },
              MGPU_ERROR_INVALID_ARGUMENT, {"from host to host"});
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  ASSERT_CUDA(DRIVER(cuStreamEndCapture)(stream, &graph));
  ASSERT_CUDA(DRIVER(cuGraphInstantiateWithFlags)(&executable, graph, 0));
  expectCopiesOf(host, [&] {
    EXPECT_CUDA(DRIVER(cuGraphLaunch)(executable, stream));
    EXPECT_CUDA(DRIVER(cuStreamSynchronize)(stream));
  });
  EXPECT_CUDA(DRIVER(cuGraphExecDestroy)(executable));
  EXPECT_CUDA(DRIVER(cuGraphDestroy)(graph));
}

TEST_F(Graph, ChecksItsCopiesOfRegisteredMemoryAsTheDriverWould) {
  CUdeviceptr small = 0;
  ASSERT_CUDA(DRIVER(cuMemAlloc)(&small, 1024));
  void *constant = mmap(nullptr, 4, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  ASSERT_EQ(mprotect(constant, 4, PROT_READ), 0);
  std::string host(4 << 20, '\0');
  mgpuMemHostRegister(constant, 4);
  mgpuMemHostRegister(host.data(), host.size());
  mgpuGraphBegin();
  expectError(
      [&] {
        mgpuMemcpy(reinterpret_cast<void *>(small), host.data(), host.size(),
                   nullptr);
      },
      MGPU_ERROR_INVALID_ARGUMENT, {"past the end"});
  expectError([&] { mgpuMemcpy(constant, word, 4, nullptr); },
              MGPU_ERROR_INVALID_ARGUMENT, {"read-only"});
  expectError(mgpuGraphEnd, MGPU_ERROR_INVALID_ARGUMENT, {"incomplete"});
  mgpuMemHostUnregister(host.data());
  mgpuMemHostUnregister(constant);
  EXPECT_CUDA(DRIVER(cuMemFree)(small));
}

// The driver pins such a range as read-only throughout.
TEST_F(Graph, CannotCopyIntoARangeWithAnyReadOnlyPage) {
  skipOnCpu("pinned memory");
  constexpr size_t pageBytes = 4096;
  auto *pages = static_cast<char *>(
      mmap(nullptr, 2 * pageBytes, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
  ASSERT_EQ(mprotect(pages + pageBytes, pageBytes, PROT_READ), 0);
  mgpuMemHostRegister(pages, 2 * pageBytes);
  mgpuGraphBegin();
  expectError([&] { mgpuMemcpy(pages, word, 4, nullptr); },
              MGPU_ERROR_INVALID_ARGUMENT, {"read-only"});
  expectError(mgpuGraphEnd, MGPU_ERROR_INVALID_ARGUMENT, {"incomplete"});
  mgpuMemHostUnregister(pages);
}

TEST_F(Graph, CannotCopyBetweenRegisteredMemoryAndAnotherDevice) {
  REQUIRE_SIMULATOR();
  uint32_t host = 0;
  mgpuMemHostRegister(&host, 4);
  mgpuSetDefaultDevice(1);
  uint32_t *other = deviceWords(1);
  mgpuSetDefaultDevice(0);
  expectUncapturable([&] { mgpuMemcpy(other, &host, 4, mgpuStreamCreate()); },
                     "another device");
  mgpuMemHostUnregister(&host);
}

TEST_F(Graph, CannotHoldWorkForAnotherDevice) {
  REQUIRE_TWO_DEVICES();
  expectUncapturable([] { mgpuSetDefaultDevice(1), mgpuStreamCreate(); },
                     "device 1");
  MgpuGraph graph = capture([&] { addThree(); });
  mgpuSetDefaultDevice(1);
  expectError([&] { mgpuGraphLaunch(graph, mgpuStreamCreate()); },
              MGPU_ERROR_INVALID_ARGUMENT, {"is for device 0"});
}

TEST_F(Graph, AWaitInsideForWorkFromBeforeIsReal) {
  MgpuStream earlier = mgpuStreamCreate(), other = mgpuStreamCreate();
  writeLate(earlier);
  MgpuGraph graph = capture([&] {
    mgpuStreamSynchronize(earlier);
    EXPECT_EQ(seenNow(), latest);
    launch(nullptr, kernel("add"), word, 1u, 1u);
  });
  EXPECT_EQ(seenOn(mgpuGraphLaunch(graph, other)), latest + 1);
}

TEST_F(Graph, AStreamThatIsMadeInsideIsAnOrdinaryOneAfterwards) {
  MgpuStream kept = nullptr;
  MgpuGraph graph = capture(
      [&] { launch(kept = mgpuStreamCreate(), kernel("add"), word, 1u, 1u); });
  EXPECT_THAT(takeStreams(20), testing::Not(testing::Contains(kept)));
  MgpuGraph other = capture([&] {
    addThree();
    std::thread([&] {
      writeLate(kept);
      EXPECT_EQ(seenOn(kept), latest);
    }).join();
  });
  mgpuGraphLaunch(other, mgpuGraphLaunch(graph, kept));
  EXPECT_EQ(seenDirectlyOn(kept), latest + 4);
}

TEST_F(Graph, DoesNotKeepABlockThatIsOnlyLookedUp) {
  uint64_t before = bytesInUse();
  uint32_t *block = deviceWords(1);
  capture([&] { EXPECT_EQ(mgpuMemFindBlock(block)->base, block); });
  mgpuMemFree(block, nullptr);
  EXPECT_EQ(bytesInUse(), before);
}

TEST_F(Graph, KeepsTheTensorOfAMapThatIsMadeInside) {
  skipOnCpu("tensor maps");
  uint64_t before = bytesInUse();
  uint32_t *tensor = deviceWords(128);
  const int64_t box = 8;
  MgpuGraph graph = capture([&] {
    EXPECT_NE(
        mgpuTensorMapEncodeTiledMemref(
            1, Descriptors(tensor, View::dense({64})), 2, 0, 0, 0, 0, &box),
        nullptr);
  });
  mgpuMemFree(tensor, nullptr);
  uint64_t held = bytesInUse();
  mgpuGraphDestroy(graph);
  EXPECT_EQ(held - bytesInUse(), 512u);
  EXPECT_GT(bytesInUse(), before) << "the map itself stays";
}

TEST_F(Graph, BadHandlesAndUnpairedCallsAreRefused) {
  auto refused = [](auto call, const char *cause) {
    expectError(call, MGPU_ERROR_INVALID_ARGUMENT, {cause});
  };
  refused(mgpuGraphEnd, "begun no capture");
  MgpuGraph graph = capture([&] {
    mgpuStreamPush(mgpuStreamCreate());
    addThree();
    mgpuStreamPop();
  });
  EXPECT_EQ(seenOn(mgpuGraphLaunch(graph, nullptr)), latest + 3);
  mgpuGraphDestroy(graph);
  mgpuGraphDestroy(nullptr);
  refused([&] { mgpuGraphLaunch(graph, nullptr); }, "was destroyed");
  refused([&] { mgpuGraphDestroy(graph); }, "was destroyed");
  refused([] { mgpuGraphLaunch(nullptr, nullptr); }, "the graph is null");
  mgpuGraphBegin();
  refused(mgpuStreamPop, "mgpuGraphEnd must come first");
  refused(mgpuGraphEnd, "incomplete");
}

TEST_F(Graph, AFaultNamesItsKernels) {
  MgpuStream stream = mgpuStreamCreate();
  mgpuGraphLaunch(
      capture([] { run(kernel("delay"), 100'000u), run(kernel("fault")); }),
      stream);
  expectError([&] { mgpuStreamSynchronize(stream); }, MGPU_ERROR_KERNEL_FAULT,
              {"'fault'"});
}

TEST_F(Graph, JoinsTheCallersCaptureAndHoldsMemoryForAsLongAsThatGraphLives) {
  CUstream stream = native(makeStream(StreamKind::Foreign));
  uint64_t before = bytesInUse();
  // The strictest mode, which is PyTorch's, forbids an allocation.
  ASSERT_CUDA(
      DRIVER(cuStreamBeginCapture)(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  EXPECT_CUDA(DRIVER(cuMemsetD32Async)(devicePointer(word), 50, 1, stream));
  mgpuStreamPush(stream);
  mgpuMemFree(deviceWords(size_t{16} << 20), nullptr);
  addThree();
  mgpuStreamPop();
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  ASSERT_CUDA(DRIVER(cuStreamEndCapture)(stream, &graph));
  ASSERT_CUDA(DRIVER(cuGraphInstantiateWithFlags)(&executable, graph, 0));
  EXPECT_CUDA(DRIVER(cuGraphDestroy)(graph));
  mgpuMemTrim();
  EXPECT_GT(bytesInUse(), before + (64 << 20));
  EXPECT_CUDA(DRIVER(cuGraphLaunch)(executable, stream));
  EXPECT_EQ(seenDirectlyOn(stream), 53u);
  EXPECT_CUDA(DRIVER(cuGraphExecDestroy)(executable));
  // A real driver tells of that from a thread of its own.
  for (int tries = 0; tries < 500 && (mgpuMemTrim(), bytesInUse() != before);
       ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_EQ(bytesInUse(), before);
}

TEST_F(Graph, AnyFailingDriverCallLeavesNoCaptureOpenAndLeaksNothing) {
  REQUIRE_SIMULATOR();
  ignoreErrors();
  uint64_t before = bytesInUse();
  for (uint64_t nth = 1;; ++nth) {
    simulator()->failCall(nullptr, nth, CUDA_ERROR_UNKNOWN);
    auto twiceIfItFails = [](auto call) {
      mgpuTakeLastError();
      call();
      if (mgpuTakeLastError())
        call();
    };
    mgpuGraphBegin();
    if (!mgpuTakeLastError()) {
      uint32_t *temporary = deviceWords(1);
      mgpuMemset32(temporary, 1, 1, mgpuStreamCreate());
      mgpuMemset32(word, 1, 1, mgpuStreamCreate());
      twiceIfItFails([&] { mgpuMemFree(temporary, nullptr); });
      MgpuGraph graph = mgpuGraphEnd();
      twiceIfItFails([&] { mgpuGraphDestroy(graph); });
    }
    const char *failed = simulator()->failedCall();
    simulator()->failCall(nullptr, 0, CUDA_SUCCESS);
    if (!failed)
      break;
    ASSERT_EQ(DRIVER(cuCtxSynchronize)(), CUDA_SUCCESS) << failed;
    ASSERT_EQ(simulator()->live(allDevices).graphs, 0u) << failed;
    ASSERT_EQ(bytesInUse(), before) << failed;
  }
}

} // namespace
