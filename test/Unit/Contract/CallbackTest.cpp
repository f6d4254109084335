// Priorities, timed events and host callbacks.

#include "OrderFixture.h"

#include <future>
#include <set>

using namespace mgpu::test;

namespace {

void addCallback(MgpuStream stream, std::function<void()> body) {
  auto call = [](void *data) {
    (*std::unique_ptr<std::function<void()>>(
        static_cast<std::function<void()> *>(data)))();
  };
  EXPECT_EQ(
      mgpuStreamAddCallback(call, new std::function(std::move(body)), stream),
      stream);
}

TEST(Priority, EachHasStreamsOfItsOwn) {
  std::set<MgpuStream> seen;
  for (int priority = 0; priority >= -5; --priority) {
    MgpuStream streams[3];
    for (MgpuStream &stream : streams) {
      stream = mgpuStreamCreateWithPriority(priority);
      EXPECT_TRUE(seen.insert(stream).second);
    }
    std::ranges::for_each(streams, mgpuStreamDestroy);
    EXPECT_EQ(mgpuStreamCreateWithPriority(priority == 0    ? INT32_MAX
                                           : priority == -5 ? INT32_MIN
                                                            : priority),
              streams[0]);
  }
}

using Urgent = OrderFixture;

TEST_F(Urgent, TheStreamRunsWorkAndHasItsPriorityInTheDriver) {
  MgpuStream stream = mgpuStreamCreateWithPriority(-2);
  writeLate(stream);
  EXPECT_EQ(seenOn(stream), latest);
  int priority = 0;
  EXPECT_CUDA(DRIVER(cuStreamGetPriority)(native(stream), &priority));
  EXPECT_EQ(priority, -2);
}

TEST(TimedEvents, MeasureTheWorkBetweenThem) {
  MgpuStream stream = mgpuStreamCreate();
  MgpuFunction delay = kernel("delay");
  MgpuEvent start = mgpuEventCreateTimed(), end = mgpuEventCreateTimed();
  auto before = std::chrono::steady_clock::now();
  mgpuEventRecord(start, stream);
  launch(stream, delay, 20'000u);
  mgpuEventRecord(end, stream);
  double seconds = mgpuEventElapsedSeconds(start, end);
  EXPECT_GE(seconds, 0.019);
  EXPECT_LE(std::chrono::duration<double>(seconds),
            std::chrono::steady_clock::now() - before);
  EXPECT_LT(mgpuEventElapsedSeconds(end, start), 0);
}

TEST(TimedEvents, OthersAreRefused) {
  MgpuEvent start = mgpuEventCreateTimed();
  mgpuEventRecord(start, nullptr);
  auto refused = [&](MgpuEvent end, const char *cause) {
    expectError([&] { mgpuEventElapsedSeconds(start, end); },
                MGPU_ERROR_INVALID_ARGUMENT, {cause});
  };
  refused(nullptr, "the end event is null");
  refused(mgpuEventCreate(), "mgpuEventCreateTimed");
  refused(mgpuStreamCreate(), "mgpuEventCreateTimed");
  // More than the untimed ones that rest before they are reused.
  for (int i = 0; i < 100; ++i) {
    MgpuEvent end = mgpuEventCreateTimed();
    refused(end, "never recorded");
    mgpuEventRecord(end, nullptr);
    mgpuEventDestroy(end);
    refused(end, "was destroyed");
  }
  REQUIRE_TWO_DEVICES();
  mgpuSetDefaultDevice(1);
  refused(mgpuEventCreateTimed(), "clocks differ");
}

class Callback : public OrderFixture,
                 public testing::WithParamInterface<StreamKind> {};

TEST_P(Callback, RunsAfterEarlierWorkInOrderAndMayCallTheRuntime) {
  MgpuStream stream = makeStream(GetParam());
  Words seen;
  writeLate(stream);
  for (uint32_t i = 0; i < 3; ++i)
    addCallback(stream, [&, i] {
      MgpuStream own = mgpuStreamCreate();
      seen.push_back(seenOn(own) + i);
      mgpuDeviceSynchronize();
      mgpuStreamDestroy(own);
    });
  mgpuDeviceSynchronize();
  EXPECT_EQ(seen, (Words{latest, latest + 1, latest + 2}));
}

TEST_P(Callback, DoesNotStallItsStream) {
  MgpuStream stream = makeStream(GetParam());
  std::promise<void> started, released;
  addCallback(stream, [&] {
    started.set_value();
    released.get_future().wait();
  });
  started.get_future().wait();
  writeLate(stream);
  EXPECT_EQ(seenOn(stream), latest);
  released.set_value();
  mgpuDeviceSynchronize();
}

TEST_P(Callback, IsNotHeldUpByAnotherStreams) {
  MgpuStream held = mgpuStreamCreate(), stream = makeStream(GetParam());
  holdAtGate(held);
  std::string order;
  addCallback(held, [&] { order += "held"; });
  addCallback(stream, [&] {
    order += "free ";
    openGate();
  });
  mgpuDeviceSynchronize();
  EXPECT_EQ(order, "free held");
}

INSTANTIATE_TEST_SUITE_P(, Callback, allStreamKinds,
                         testing::PrintToStringParamName());

TEST(Callbacks, RunOnTheirStreamsDevice) {
  int last = mgpuGetDeviceCount() - 1, seen = -1;
  mgpuSetDefaultDevice(last);
  addCallback(mgpuStreamCreate(),
              [&] { seen = mgpuGetDeviceInfo(MGPU_THREAD_DEVICE)->ordinal; });
  mgpuDeviceSynchronizeAll();
  EXPECT_EQ(seen, last);
  expectError([] { mgpuStreamAddCallback(nullptr, nullptr, nullptr); },
              MGPU_ERROR_INVALID_ARGUMENT, {"the callback is null"});
}

TEST(Callbacks, AreWaitedForEvenIfTheWaitFails) {
  ignoreErrors();
  MgpuStream stream = mgpuStreamCreate();
  bool hasFinished = false;
  addCallback(stream, [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    hasFinished = true;
  });
  launch(stream, kernel("fault"));
  mgpuDeviceSynchronizeAll();
  EXPECT_NE(mgpuTakeLastError(), nullptr);
  EXPECT_TRUE(hasFinished);
}

TEST(Callbacks, AfterAFaultStillRunAndSeeTheError) {
  ignoreErrors();
  MgpuStream stream = mgpuStreamCreate();
  launch(stream, kernel("delay"), 200'000u);
  launch(stream, kernel("fault"));
  std::promise<int> code;
  addCallback(stream, [&] {
    const MgpuError *error = mgpuTakeLastError();
    code.set_value(error ? error->code : 0);
  });
  EXPECT_EQ(code.get_future().get(), MGPU_ERROR_KERNEL_FAULT);
}

} // namespace
