// Copies and fills, on each kind of memory.

#include "Unit/Contract/MemoryHelpers.h"

#include <algorithm>
#include <cstring>
#include <list>
#include <numeric>

using namespace mgpu::test;
using namespace mgpu::test::memory;

namespace {

enum class Kind { Pageable, Registered, Pinned, Managed, Device, Foreign };
constexpr Kind kinds[] = {Kind::Pageable, Kind::Registered, Kind::Pinned,
                          Kind::Managed,  Kind::Device,     Kind::Foreign};
constexpr Kind hostKinds[] = {Kind::Pageable, Kind::Registered, Kind::Pinned};

const char *nameOf(Kind kind) {
  return std::array{"pageable", "registered", "pinned",
                    "managed",  "device",     "foreign"}[static_cast<int>(
      kind)];
}

struct Memset {
  size_t width;
  void (*call)(void *, uint32_t, size_t, MgpuStream);
};
const Memset memsets[] = {
    {1, [](void *to, uint32_t value, size_t count,
           MgpuStream stream) { mgpuMemset8(to, value, count, stream); }},
    {2, mgpuMemset16},
    {4, mgpuMemset32}};

class Copy : public testing::Test {
protected:
  static constexpr size_t size = 256;

  void TearDown() override {
    for (void *pointer : registered)
      mgpuMemHostUnregister(pointer);
  }

  /// `size` bytes that count up from `first`.
  static Bytes pattern(uint8_t first) {
    Bytes bytes(size);
    std::iota(bytes.begin(), bytes.end(), first);
    return bytes;
  }

  uint8_t *make(Kind kind, const Bytes &contents = Bytes(size)) {
    // Nobody else can allocate on the CPU device.
    if (onCpu() && (kind == Kind::Pinned || kind == Kind::Foreign))
      kind = kind == Kind::Pinned ? Kind::Registered : Kind::Device;
    void *data = buffers.emplace_back(size).data();
    if (kind == Kind::Registered)
      mgpuMemHostRegister(registered.emplace_back(data), size);
    else if (kind == Kind::Pinned)
      data = foreignPinned(size);
    else if (kind == Kind::Foreign)
      data = foreignBlock(size);
    else if (kind != Kind::Pageable)
      data = allocate(size, nullptr, kind == Kind::Managed);
    mgpuMemcpy(data, contents.data(), size, stream);
    mgpuStreamSynchronize(stream);
    return static_cast<uint8_t *>(data);
  }

  static MgpuStream otherStream() {
    return onCpu() ? mgpuStreamCreate() : foreignStream();
  }

  void delay() { launch(stream, kernel("delay"), 5'000u); }

  MgpuStream stream = mgpuStreamCreate();
  std::list<Bytes> buffers;
  std::vector<void *> registered;
};

using CopyFill = Copy;

} // namespace

TEST_F(Copy, MovesExactlyItsBytesBetweenAnyKindsOnAnyStream) {
  Bytes expected(size);
  std::copy_n(pattern(1).begin() + 5, 101, expected.begin() + 3);
  for (MgpuStream on : {stream, MgpuStream{}, otherStream()}) {
    for (Kind from : kinds) {
      uint8_t *source = make(from, pattern(1));
      for (Kind to : kinds) {
        uint8_t *destination = make(to);
        mgpuMemcpy(destination + 3, source + 5, 101, on);
        EXPECT_EQ(downloadBytes(destination, size, on), expected)
            << nameOf(from) << " to " << nameOf(to) << " on " << on;
      }
    }
  }
}

TEST_F(Copy, APageableSourceMayBeOverwrittenAtOnce) {
  for (Kind to : kinds) {
    uint8_t *destination = make(to);
    Bytes source = pattern(1);
    delay();
    mgpuMemcpy(destination, source.data(), size, stream);
    std::ranges::fill(source, 0xff);
    EXPECT_EQ(downloadBytes(destination, size, stream), pattern(1))
        << nameOf(to);
  }
}

TEST_F(Copy, ALargePageableSourceMayBeOverwrittenAtOnce) {
  // More than a driver stages in one piece.
  Bytes source(8 * mebibyte, 1);
  uint8_t *block = allocate(source.size());
  delay();
  mgpuMemcpy(block, source.data(), source.size(), stream);
  std::fill(source.end() - size, source.end(), 2);
  EXPECT_EQ(downloadBytes(block + source.size() - size, size, stream),
            Bytes(size, 1));
}

TEST_F(Copy, APageableDestinationIsCompleteOnReturn) {
  for (Kind from : {Kind::Registered, Kind::Pinned, Kind::Managed, Kind::Device,
                    Kind::Foreign}) {
    uint8_t *source = make(from);
    fillLate(stream, source, 7, size / 4);
    EXPECT_EQ(download(source, size / 4, stream), Words(size / 4, 7))
        << nameOf(from);
  }
}

TEST_F(Copy, HostToHostIsCompleteOnReturn) {
  for (Kind from : hostKinds) {
    for (Kind to : hostKinds) {
      uint8_t *source = make(from, pattern(1)), *destination = make(to);
      delay();
      mgpuMemcpy(destination, source, size, stream);
      EXPECT_EQ(Bytes(destination, destination + size), pattern(1))
          << nameOf(from) << " to " << nameOf(to);
    }
  }
}

TEST_F(Copy, RunsBehindEarlierWorkOnItsStream) {
  for (Kind to : {Kind::Registered, Kind::Managed, Kind::Device}) {
    for (Kind from : kinds) {
      uint8_t *source = make(from, pattern(1)), *destination = make(to);
      fillLate(stream, destination, 7, size / 4);
      mgpuMemcpy(destination, source, size, stream);
      EXPECT_EQ(downloadBytes(destination, size, stream), pattern(1))
          << nameOf(from) << " to " << nameOf(to);
    }
  }
}

TEST_F(Copy, CrossesFromOneDeviceToAnother) {
  REQUIRE_TWO_DEVICES();
  uint8_t *source = make(Kind::Device, pattern(1));
  mgpuSetDefaultDevice(1);
  uint8_t *destination = allocate(size);
  mgpuMemcpy(destination, source, size, stream);
  EXPECT_EQ(downloadBytes(destination, size, stream), pattern(1));
}

TEST_F(Copy, NothingToCopyOrFillIsHarmlessWhateverThePointers) {
  uint8_t *block = make(Kind::Device, pattern(1));
  for (uint8_t *pointer :
       {block, block + size, static_cast<uint8_t *>(nullptr)}) {
    mgpuMemcpy(pointer, nullptr, 0, stream);
    mgpuMemcpy(nullptr, pointer, 0, stream);
    for (const Memset &memset : memsets)
      memset.call(pointer, 0xff, 0, stream);
  }
  EXPECT_EQ(downloadBytes(block, size, stream), pattern(1));
}

TEST_F(Copy, NullPointersAreRefused) {
  uint8_t *block = make(Kind::Device);
  expectError([&] { mgpuMemcpy(nullptr, block, 4, stream); },
              MGPU_ERROR_INVALID_ARGUMENT, {"destination is null"});
  expectError([&] { mgpuMemcpy(block, nullptr, 4, stream); },
              MGPU_ERROR_INVALID_ARGUMENT, {"source is null"});
  for (const Memset &memset : memsets)
    expectError([&] { memset.call(nullptr, 0, 4, stream); },
                MGPU_ERROR_INVALID_ARGUMENT, {"destination is null"});
}

TEST_F(Copy, PastTheEndOfABlockIsRefusedAndCopiesNothing) {
  for (bool managed : {false, true}) {
    // The bytes asked for count, not the padding behind them.
    uint8_t *block = allocate(100, stream, managed);
    mgpuMemset8(block, 1, 100, stream);
    Bytes host(page, 2);
    for (auto [offset, bytes] : {std::pair<size_t, size_t>{0, 101},
                                 {99, 2},
                                 {100, 1},
                                 {120, 1},
                                 {0, page}}) {
      expectError(
          [&] { mgpuMemcpy(block + offset, host.data(), bytes, stream); },
          MGPU_ERROR_INVALID_ARGUMENT,
          {"destination", "past the end", "block of 100 bytes"});
      expectError(
          [&] { mgpuMemcpy(host.data(), block + offset, bytes, stream); },
          MGPU_ERROR_INVALID_ARGUMENT,
          {"source", "past the end", "block of 100 bytes"});
    }
    EXPECT_EQ(host, Bytes(page, 2));
    EXPECT_EQ(downloadBytes(block, 100, stream), Bytes(100, 1));
  }
}

TEST_F(Copy, ASizeThatWrapsAroundIsRefused) {
  for (Kind kind : kinds) {
    uint8_t *source = make(kind), *destination = make(kind);
    expectError(
        [&] { mgpuMemcpy(destination + 8, source + 8, SIZE_MAX - 3, stream); },
        MGPU_ERROR_INVALID_ARGUMENT, {"destination"});
  }
}

TEST_F(Copy, AFreedBlockIsRefused) {
  uint8_t *freed = make(Kind::Device), *live = make(Kind::Device);
  mgpuMemFree(freed, stream);
  expectError([&] { mgpuMemcpy(live, freed, 4, stream); },
              MGPU_ERROR_INVALID_ARGUMENT, {"source", "freed"});
  expectError([&] { mgpuMemset32(freed, 0, 1, stream); },
              MGPU_ERROR_INVALID_ARGUMENT, {"destination", "freed"});
}

TEST(CopyOverrun, EndsTheProgramWithStatusOne) {
  EXPECT_EXIT(download(deviceWords(10), 11, nullptr),
              testing::ExitedWithCode(1), "mgpuMemcpy.*44 bytes.*past the end");
}

TEST_F(CopyFill, CountsElementsAndReadsOnlyTheLowBitsOfTheValue) {
  const uint32_t value = 0xa1b2c3d4;
  for (auto [width, call] : memsets) {
    Bytes expected = pattern(1);
    for (size_t i = 1; i <= 7; ++i)
      std::memcpy(&expected[i * width], &value, width);
    for (Kind kind : kinds) {
      uint8_t *data = make(kind, pattern(1));
      call(data + width, value, 7, stream);
      EXPECT_EQ(downloadBytes(data, size, stream), expected)
          << width << "-byte elements in " << nameOf(kind) << " memory";
    }
  }
}

TEST_F(CopyFill, RunsBehindEarlierWorkOnItsStream) {
  for (Kind kind : {Kind::Registered, Kind::Managed, Kind::Device}) {
    uint8_t *data = make(kind);
    fillLate(stream, data, 1, size / 4);
    mgpuMemset32(data, 2, size / 4, stream);
    EXPECT_EQ(download(data, size / 4, stream), Words(size / 4, 2))
        << nameOf(kind);
  }
}

TEST_F(CopyFill, Memset8ReturnsItsStream) {
  uint8_t *block = make(Kind::Device);
  for (MgpuStream on : {stream, MgpuStream{}, otherStream()}) {
    for (size_t count : {0, 8})
      EXPECT_EQ(mgpuMemset8(block, 0, count, on), on);
    // Or else the three streams' fills would race.
    mgpuStreamSynchronize(on);
  }
}

TEST_F(CopyFill, WithANullStreamItRunsOnTheDeviceOfTheBlock) {
  REQUIRE_TWO_DEVICES();
  uint8_t *block = make(Kind::Device);
  mgpuSetDefaultDevice(1);
  mgpuMemset8(block, 3, size, nullptr);
  EXPECT_EQ(downloadBytes(block, size, nullptr), Bytes(size, 3));
}

TEST_F(CopyFill, PastTheEndOfABlockIsRefusedAndFillsNothing) {
  for (bool managed : {false, true}) {
    uint8_t *block = allocate(100, stream, managed);
    for (auto [width, call] : memsets) {
      call(block, 0x01010101, 100 / width, stream);
      for (size_t skipped : {0, 1})
        expectError(
            [&] {
              call(block + skipped * width, 0, 100 / width - skipped + 1,
                   stream);
            },
            MGPU_ERROR_INVALID_ARGUMENT, {"past the end", "100 bytes"});
      EXPECT_EQ(downloadBytes(block, 100, stream), Bytes(100, 1));
    }
  }
}

TEST_F(CopyFill, ACountThatOverflowsOrAMisalignedStartIsRefused) {
  uint8_t *block = make(Kind::Device);
  for (auto [width, call] : {memsets[1], memsets[2]}) {
    // In bytes this wraps around to one element.
    expectError([&] { call(block, 0, SIZE_MAX / width + 2, stream); },
                MGPU_ERROR_INVALID_ARGUMENT, {"do not fit"});
    expectError([&] { call(block + 1, 0, 1, stream); },
                MGPU_ERROR_INVALID_ARGUMENT, {"not aligned"});
  }
}
