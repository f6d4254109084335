// Seeded random use of streams, events and frees, against plain models.

#include "Unit/Contract/OrderFixture.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <random>
#include <set>

using namespace mgpu::test;

namespace {

class PoolProperty : public OrderFixture,
                     public testing::WithParamInterface<int> {
protected:
  void SetUp() override {
    OrderFixture::SetUp();
    if (simulator())
      simulator()->reseed(random());
  }

  uint32_t below(size_t bound) { return random() % bound; }

  template <typename Items>
  auto &anyOf(Items &items) {
    return *std::next(items.begin(), below(items.size()));
  }

  /// Gives a real GPU the chance to run things in the wrong order.
  void sometimesDelay(MgpuStream stream) {
    if (below(16) == 0)
      launch(stream, delay, 200u);
  }

  std::mt19937 random{static_cast<uint32_t>(GetParam())};
};

TEST_P(PoolProperty, ANewStreamIsIdleUnheldAndRested) {
  std::vector<MgpuStream> held, destroyed;
  std::set<MgpuStream> ever;
  for (int step = 0; step < 3000; ++step) {
    if (held.size() <= below(40)) {
      MgpuStream stream = mgpuStreamCreate();
      ASSERT_EQ(std::ranges::count(held, stream), 0) << "step " << step;
      ASSERT_EQ(
          std::count(destroyed.end() - std::min<size_t>(destroyed.size(), 2),
                     destroyed.end(), stream),
          0)
          << "step " << step;
      ASSERT_FALSE(isBusy(stream)) << "step " << step;
      ever.insert(held.emplace_back(stream));
      continue;
    }
    std::swap(anyOf(held), held.back());
    uint32_t action = below(5);
    if (action < 2) {
      sometimesDelay(held.back());
      launch(held.back(), kernel("empty"));
    } else if (action == 2) {
      mgpuStreamSynchronize(held.back());
    } else {
      mgpuStreamDestroy(destroyed.emplace_back(held.back()));
      held.pop_back();
    }
  }
  EXPECT_LT(ever.size(), destroyed.size() / 2) << "too few were reused";
}

TEST_P(PoolProperty, EventsAreDistinctReusedAndCoverWhatTheyRecorded) {
  // Each stream counts its steps in a word of its own.
  struct Counter {
    MgpuStream stream = mgpuStreamCreate();
    uint32_t *word = deviceWords(1);
    uint32_t value = 0;
  };
  std::array<Counter, 3> counters;
  MgpuStream reader = mgpuStreamCreate();
  std::map<MgpuEvent, Counter> live;
  std::set<MgpuEvent> ever;
  auto record = [&](MgpuEvent event) {
    Counter &counter = anyOf(counters);
    sometimesDelay(counter.stream);
    // Later steps race with the download, and a sanitizer sees the CPU device's
    // fills but not its kernels.
    if (onCpu())
      launch(counter.stream, fill, counter.word, ++counter.value, 1u);
    else
      mgpuMemset32(counter.word, ++counter.value, 1, counter.stream);
    mgpuEventRecord(event, counter.stream);
    live.insert_or_assign(event, counter);
  };
  for (int step = 0; step < 1500; ++step) {
    if (live.size() <= below(40)) {
      MgpuEvent event = mgpuEventCreate();
      ASSERT_FALSE(live.contains(event)) << "step " << step;
      ever.insert(event);
      record(event);
      continue;
    }
    auto [event, recorded] = anyOf(live);
    if (below(4) == 0) {
      record(event);
      continue;
    }
    if (below(2))
      mgpuEventSynchronize(event);
    else
      mgpuStreamWaitEvent(reader, event);
    for (uint32_t users = 1 + below(2); users > 0; --users)
      mgpuEventDestroy(event);
    live.erase(event);
    ASSERT_GE(download(recorded.word, 1, reader)[0], recorded.value)
        << "step " << step;
  }
  EXPECT_LT(ever.size(), 200u);
}

INSTANTIATE_TEST_SUITE_P(, PoolProperty, testing::Range(0, 4));

/// A program that orders its streams in every way that mgpu promises to honour,
/// and in no other, so it must compute what one stream would.
class RandomProgram : public PoolProperty {
protected:
  static constexpr uint32_t count = 8;

  struct Buffer {
    uint32_t *data = nullptr;
    Words expected;
    /// The stream that a new user must wait for, unless the host has since.
    std::optional<MgpuStream> user;
  };

  void noteDeviceWait() {
    for (Buffer &buffer : buffers)
      buffer.user.reset();
  }

  void use(Buffer &buffer, MgpuStream stream) {
    MgpuStream user = buffer.user.value_or(stream);
    buffer.user = stream;
    if (user == stream)
      return;
    uint32_t way = below(16);
    if (way == 0)
      return mgpuStreamSynchronize(user);
    if (way < 4)
      return mgpuStreamWaitEvent(stream, user);
    MgpuEvent event = mgpuEventCreate();
    mgpuEventRecord(event, user);
    if (way == 4)
      mgpuEventSynchronize(event);
    else
      mgpuStreamWaitEvent(stream, event);
    mgpuEventDestroy(event);
  }

  /// The new block is mostly the old one, which queued work may still use.
  void reallocate(Buffer &buffer, MgpuStream stream) {
    if (buffer.data) {
      mgpuMemFree(buffer.data, anyOf(streams));
      noteDeviceWait();
    }
    buffer.expected.assign(count, random());
    if (GetParam() % 4 == 3 && below(8) == 0) {
      buffer.data = sharedWords(count);
      std::ranges::copy(buffer.expected, buffer.data);
      return;
    }
    buffer.data = deviceWords(count, stream);
    use(buffer, stream);
    mgpuMemset32(buffer.data, buffer.expected[0], count, stream);
  }

  void add(Buffer &buffer, MgpuStream stream, MgpuFunction function) {
    uint32_t addend = random();
    use(buffer, stream);
    launch(stream, function, buffer.data, addend, count);
    for (uint32_t &value : buffer.expected)
      value += addend;
  }

  void addWithOwnModule(Buffer &buffer, MgpuStream stream) {
    MgpuModule module = loadStateless();
    noteDeviceWait();
    add(buffer, stream, mgpuModuleGetFunction(module, "add"));
    mgpuModuleUnload(module);
    noteDeviceWait();
  }

  void copy(Buffer &to, Buffer &from, MgpuStream stream) {
    if (&to == &from)
      return;
    use(to, stream);
    use(from, stream);
    uint32_t length = 1 + below(count);
    if (below(2))
      launch(stream, kernel("copy"), to.data, from.data, length);
    else
      mgpuMemcpy(to.data, from.data, length * sizeof(uint32_t), stream);
    std::copy_n(from.expected.begin(), length, to.expected.begin());
  }

  void upload(Buffer &buffer, MgpuStream stream) {
    uint32_t at = below(count), value = buffer.expected[at] = random();
    use(buffer, stream);
    mgpuMemcpy(buffer.data + at, &value, sizeof value, stream);
  }

  void check(Buffer &buffer, MgpuStream stream) {
    use(buffer, stream);
    EXPECT_EQ(download(buffer.data, count, stream), buffer.expected);
  }

  /// Old streams remain in use as tokens, and some are never destroyed.
  void replacePooledStream() {
    MgpuStream &stream = streams[below(4)];
    if (below(2))
      mgpuStreamDestroy(stream);
    stream = mgpuStreamCreate();
  }

  void step() {
    Buffer &buffer = anyOf(buffers);
    MgpuStream stream = anyOf(streams);
    sometimesDelay(stream);
    uint32_t choice = below(20);
    if (choice < 7)
      add(buffer, stream, kernel("add"));
    else if (choice < 10)
      copy(buffer, anyOf(buffers), stream);
    else if (choice < 12)
      upload(buffer, stream);
    else if (choice < 14)
      reallocate(buffer, stream);
    else if (choice < 15)
      addWithOwnModule(buffer, stream);
    else if (choice < 18)
      replacePooledStream();
    else
      check(buffer, stream);
  }

  std::array<Buffer, 6> buffers;
  std::vector<MgpuStream> streams;
};

TEST_P(RandomProgram, ComputesWhatASequentialModelDoes) {
  for (int i = 0; i < 4; ++i)
    streams.push_back(mgpuStreamCreate());
  if (GetParam() % 2 == 1)
    for (StreamKind kind :
         {StreamKind::Foreign, StreamKind::Foreign, StreamKind::Null})
      if (kind == StreamKind::Null || !onCpu())
        streams.push_back(makeStream(kind));
  for (Buffer &buffer : buffers)
    reallocate(buffer, anyOf(streams));
  for (int i = 0; i < 1500; ++i) {
    step();
    ASSERT_FALSE(HasFailure()) << "step " << i;
  }
  for (Buffer &buffer : buffers)
    check(buffer, anyOf(streams));
}

INSTANTIATE_TEST_SUITE_P(, RandomProgram, testing::Range(0, 12));

} // namespace
