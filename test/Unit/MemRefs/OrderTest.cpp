// Operations keep their place in a stream.

#include "Buffer.h"

using namespace mgpu::test;

namespace {

constexpr uint32_t count = 64;
const View evens{0, {count / 2}, {2}}, packed = View::dense({count / 2});

/// So that no wait of a first use hides a missing one.
template <typename Body>
void twice(Body body) {
  for (uint32_t value : {1U, 2U})
    body(value);
}

void fillSlowly(const Buffer &buffer, uint32_t value) {
  launch(stream(), kernel("delay"), uint32_t{20'000});
  launch(stream(), kernel("fill"), buffer.base(), value, count);
}

TEST(MemRefOrder, EachReadsWhatASlowKernelWroteBeforeIt) {
  for (Kind read : {Kind::Device, Kind::Pinned})
    for (Kind written : {Kind::Device, Kind::Pinned, Kind::Pageable})
      for (bool inBatch : {false, true}) {
        Buffer to(written, packed, 4), from(read, View::dense({count}), 4);
        twice([&](uint32_t value) {
          fillSlowly(from, value);
          Descriptors source(from.base(), evens);
          if (inBatch)
            mgpuMemRefCopyBatch(1, 1, to.descriptor(), source, 4, stream());
          else
            mgpuMemRefCopy(1, to.descriptor(), 1, source, 4, stream());
          std::fill_n(&to.as<uint32_t>(0), count / 2, value);
          EXPECT_TRUE(to.matchesModel()) << "from " << from;
        });
      }
}

TEST(MemRefOrder, APageableSourceIsFreeAtOnceAndOtherStreamsSeeIt) {
  Buffer to(Kind::Device, evens, 4);
  MgpuStream other = mgpuStreamCreate();
  // Behind a kernel, an upload has no order with other streams.
  for (bool behindKernel : {true, false})
    twice([&](uint32_t value) {
      Words source(count / 2, value += 2 * behindKernel);
      mgpuStreamSynchronize(stream());
      if (behindKernel)
        launch(stream(), kernel("delay"), uint32_t{20'000});
      mgpuMemRefCopy(1, to.descriptor(), 1, Descriptors(source.data(), packed),
                     4, stream());
      std::ranges::fill(source, 0);
      EXPECT_EQ(download(to.base() + 8, 1, behindKernel ? stream() : other),
                Words{value});
    });
}

TEST(MemRefOrder, AFreeWaitsForWorkThatTheHostCanSee) {
  Buffer to(Kind::Pinned, evens, 4);
  twice([&](uint32_t value) {
    void *block = deviceWords(1, stream());
    launch(stream(), kernel("delay"), uint32_t{20'000});
    mgpuMemRefFill(1, to.descriptor(), &value, 4, stream());
    mgpuMemFree(block, stream());
    EXPECT_EQ(reinterpret_cast<uint32_t *>(to.base())[2], value);
  });
}

TEST(MemRefOrder, ABatchHoldsUpNoOtherStream) {
  Buffer to(Kind::Device, packed, 4), from(Kind::Device, evens, 4);
  uint32_t *flag = deviceWords(1);
  auto batch = [&] {
    mgpuMemRefCopyBatch(1, 1, to.descriptor(), from.descriptor(), 4, stream());
  };
  mgpuMemset32(flag, 0, 1, stream());
  batch();
  MgpuFunction waitFor = kernel("wait_for");
  MgpuStream other = mgpuStreamCreate();
  mgpuDeviceSynchronize();

  launch(stream(), waitFor, flag);
  batch();
  batch();
  mgpuMemset32(flag, 1, 1, other);
  copyInModel(to, packed, from, evens);
  EXPECT_TRUE(to.matchesModel());
}

TEST(MemRefOrder, TheTemporariesOfAStuckStreamHoldUpNoOther) {
  constexpr int64_t rows = 6, rowBytes = 4 << 20;
  Buffer to(Kind::Device, packed, 4), from(Kind::Device, evens, 4);
  uint32_t *flag = deviceWords(1), *large = deviceWords(rows * rowBytes / 4);
  std::vector<char> host(rows * rowBytes);
  MgpuStream other = mgpuStreamCreate();
  // Interleaved, so that it needs a temporary.
  View read = View::dense({2, 3, rowBytes}),
       written = View::dense(read.sizes, {1, 0, 2});
  auto queue = [&](int downloads) {
    mgpuMemRefCopyBatch(1, 1, to.descriptor(), from.descriptor(), 4, stream());
    while (downloads-- != 0)
      mgpuMemRefCopy(3, Descriptors(host.data(), written), 3,
                     Descriptors(large, read), 1, other);
  };
  mgpuMemset32(flag, 0, 1, stream());
  queue(1);
  MgpuFunction waitFor = kernel("wait_for");
  mgpuDeviceSynchronize();

  launch(stream(), waitFor, flag);
  queue(4);
  mgpuMemset32(flag, 1, 1, other);
  copyInModel(to, packed, from, evens);
  EXPECT_TRUE(to.matchesModel());
}

TEST(MemRefOrder, OnlyAContiguousCopyCrossesDevices) {
  REQUIRE_TWO_DEVICES();
  mgpuSetDefaultDevice(1);
  uint32_t *far = deviceWords(count);
  mgpuSetDefaultDevice(0);
  Buffer near(Kind::Device, packed, 4);
  expectError(
      [&] {
        mgpuMemRefCopy(1, Descriptors(far, evens), 1, near.descriptor(), 4,
                       stream());
      },
      MGPU_ERROR_INVALID_ARGUMENT,
      {"the destination is on device 1, but the stream is of device 0"});
  mgpuMemRefCopy(1, Descriptors(far, packed), 1, near.descriptor(), 4,
                 stream());
  EXPECT_EQ(download(far, 1, stream()), Words{near.as<uint32_t>(0)});

  // With no stream, it runs where the memory is.
  uint32_t value = 9;
  mgpuMemRefFill(1, Descriptors(far, evens), &value, 4, nullptr);
  EXPECT_EQ(download(far + 2, 2, nullptr), (Words{9, near.as<uint32_t>(3)}));
  uint32_t *managed = sharedWords(count / 2);
  std::fill_n(managed, count / 2, 5);
  mgpuMemRefCopy(1, Descriptors(far, evens), 1, Descriptors(managed, packed), 4,
                 nullptr);
  EXPECT_EQ(download(far + 2, 1, nullptr), Words{5});
}

} // namespace
