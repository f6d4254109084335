// Bad input is refused, with nothing written.

#include "Buffer.h"

#include <sys/mman.h>

using namespace mgpu::test;

namespace {

class MemRefInput : public testing::Test {
protected:
  void TearDown() override {
    EXPECT_TRUE(a.matchesModel());
    EXPECT_TRUE(b.matchesModel());
  }

  template <typename Call>
  static void refuses(Call call, std::initializer_list<std::string> parts) {
    expectError([&] { EXPECT_EQ(call(), stream()); },
                MGPU_ERROR_INVALID_ARGUMENT, parts);
  }

  static auto copy(const void *to, const View &written, const void *from,
                   const View &read, int64_t bytes = 4) {
    return [=] {
      return mgpuMemRefCopy(written.rank(), Descriptors(to, written),
                            read.rank(), Descriptors(from, read), bytes,
                            stream());
    };
  }

  auto copy(const View &written, const View &read, int64_t bytes = 4) const {
    return copy(a.base(), written, b.base(), read, bytes);
  }

  auto gather(const View &written, const View &read, const void *indices,
              const View &picked, int64_t indexBytes = 4) const {
    return [=, this] {
      return mgpuMemRefGather(written.rank(), Descriptors(a.base(), written),
                              read.rank(), Descriptors(b.base(), read),
                              picked.rank(), Descriptors(indices, picked), 4,
                              indexBytes, stream());
    };
  }

  auto reduce(int32_t type, int32_t reduction, int64_t skew = 0) const {
    return [=, this] {
      return mgpuMemRefReduce(1, Descriptors(a.base() + skew, ten), 1,
                              Descriptors(b.base(), ten), type, reduction,
                              stream());
    };
  }

  /// Each has a good copy first.
  auto batch(const View &written, const void *from, const View &read) const {
    Descriptors destinations(a.base(), ten), sources(b.base(), ten);
    destinations.add(a.base(), written);
    sources.add(from, read);
    return [=] {
      return mgpuMemRefCopyBatch(2, 1, destinations, sources, 4, stream());
    };
  }

  const View ten = View::dense({10});
  const View nextTen{10, {10}, {1}};
  // With their margins, each has 110 elements.
  Buffer a{Kind::Device, View::dense({100}), 4};
  Buffer b{Kind::Device, View::dense({100}), 4};
};

TEST_F(MemRefInput, ShapesThatDiffer) {
  refuses(copy(View::dense({2, 3}), View::dense({3, 2})),
          {"shapes differ", "[2 x 3] would be written, but [3 x 2] read"});
  refuses(copy(View::dense({6}), View::dense({6, 1})), {"shapes differ"});
  refuses(copy(View::dense({0}), View::dense({1})), {"shapes differ"});
  refuses(gather(View::dense({4, 3}), View::dense({9, 2}), b.base(),
                 View::dense({4})),
          {"[4 x 3] would be written, but [4 x 2] read"});
  refuses(batch(nextTen, b.base(), View::dense({9})), {"copy 1: the shapes"});
}

TEST_F(MemRefInput, ADestinationThatOverlapsItself) {
  refuses(copy({0, {10}, {0}}, ten), {"strides [0]) overlaps itself"});
  refuses(copy({0, {4, 4}, {3, 2}}, View::dense({4, 4})), {"overlaps itself"});
  refuses(batch({10, {10}, {0}}, b.base(), ten), {"copy 1", "overlaps itself"});
}

TEST_F(MemRefInput, ADestinationThatOverlapsWhatIsRead) {
  refuses(copy(a.base(), ten, a.base(), ten), {"overlaps the source"});
  refuses(copy(a.base(), {0, {10}, {3}}, a.base(), {1, {10}, {2}}),
          {"overlaps the source"});
  refuses(copy(a.base(), {0, {10}, {2}}, a.base() + 6, {0, {10}, {2}}),
          {"overlaps the source"});
  refuses(gather(ten, ten, a.base(), ten), {"overlaps the index memref"});
}

TEST_F(MemRefInput, CopiesOfABatchThatDependOnEachOther) {
  refuses(batch({9, {10}, {1}}, b.base(), ten),
          {"the destination of copy 1 overlaps the destination of copy 0"});
  refuses(batch({50, {10}, {1}}, a.base(), {5, {10}, {1}}),
          {"the source of copy 1 overlaps the destination of copy 0"});

  // A harmless view that reaches over both does not hide them.
  Descriptors destinations(a.base(), {0, {2}, {99}}),
      sources(b.base(), {0, {2}, {1}});
  for (int twin = 0; twin < 2; ++twin) {
    destinations.add(a.base(), nextTen);
    sources.add(b.base(), ten);
  }
  refuses(
      [&] {
        return mgpuMemRefCopyBatch(3, 1, destinations, sources, 4, stream());
      },
      {"copy 1", "overlaps", "copy 2"});
}

TEST_F(MemRefInput, AViewThatLeavesItsBlock) {
  refuses(copy({101, {10}, {1}}, ten),
          {"the destination is out of bounds", "block of 440 bytes"});
  refuses(copy(ten, {0, {10}, {13}}), {"the source is out of bounds"});
  refuses(copy({8, {10}, {-1}}, ten), {"the destination is out of bounds"});
  refuses(copy({(b.base() - a.base()) / 4 + 20, {10}, {1}}, ten),
          {"the destination is out of bounds", "block of 440 bytes"});
  refuses(copy({int64_t{1} << 40, {10}, {1}}, ten), {"block of 440 bytes"});
  refuses(gather(ten, View::dense({111}), b.base(), ten),
          {"the source is out of bounds"});
  refuses(batch({105, {10}, {1}}, b.base(), ten), {"copy 1", "out of bounds"});
}

TEST_F(MemRefInput, MemoryThatIsGone) {
  void *freed = deviceWords(10);
  mgpuMemFree(freed, stream());
  refuses(copy(a.base(), ten, freed, ten), {"the source", "freed"});

  size_t page = getpagesize();
  auto *pages = static_cast<char *>(
      mmap(nullptr, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages + page, page, PROT_NONE);
  refuses(copy(a.base(), ten, pages + page - 36, ten), {"is not mapped"});
  refuses(copy(a.base(), ten, nullptr, ten), {"the source is null"});
}

TEST_F(MemRefInput, SizesThatOverflow) {
  constexpr int64_t huge = int64_t{1} << 40;
  refuses(copy({0, {huge, huge}, {huge, 1}}, {0, {huge, huge}, {0, 0}}),
          {"overflows 64 bits"});
  refuses(copy(ten, {0, {10}, {INT64_MAX / 8}}), {"overflow 64 bits"});
  refuses(copy(ten, {0, {10}, {INT64_MIN}}), {"overflow 64 bits"});
  refuses(copy({INT64_MAX / 2, {10}, {1}}, ten), {"overflow 64 bits"});
  refuses(copy({}, {}, INT64_MAX), {"overflow 64 bits"});
}

TEST_F(MemRefInput, NumbersThatMeanNothing) {
  View deep = View::dense(Numbers(9, 1));
  refuses(copy(deep, deep), {"rank 9, but the limit is 8"});
  refuses(copy({0, {-1}, {1}}, ten), {"the destination", "negative size"});
  refuses(copy(ten, ten, 0), {"element size is 0"});
  refuses(gather(ten, ten, b.base(), ten, 2), {"4 or 8 bytes, not 2"});
  refuses(gather(ten, {}, b.base(), ten), {"the source has rank 0"});
  refuses(gather(ten, ten, b.base() + 2, ten), {"index memref", "not aligned"});
  refuses(reduce(8, MGPU_REDUCE_ADD), {"type 8"});
  refuses(reduce(MGPU_TYPE_I32, 6), {"reduction 6"});
  refuses(reduce(MGPU_TYPE_F32, MGPU_REDUCE_UNSIGNED_MIN), {"integer type"});
  refuses(reduce(MGPU_TYPE_F32, MGPU_REDUCE_ADD, 2), {"not aligned"});
  refuses(
      [] { return mgpuMemRefCopyBatch(-1, 1, nullptr, nullptr, 4, stream()); },
      {"count of copies is -1"});
  refuses(
      [] { return mgpuMemRefCopyBatch(1, 1, nullptr, nullptr, 4, stream()); },
      {"the destination", "is null"});
}

TEST_F(MemRefInput, APatternThatTheHostCannotRead) {
  auto fill = [&](const void *pattern) {
    return [this, pattern] {
      return mgpuMemRefFill(1, a.descriptor(), pattern, 4, stream());
    };
  };
  refuses(fill(nullptr), {"the pattern is null"});
  refuses(fill(b.base()), {"the pattern is in device memory"});
}

TEST_F(MemRefInput, EmptyViewsAreHarmless) {
  View none{0, {3, 0}, {0, 0}};
  copy(nullptr, none, nullptr, none)();
  gather({0, {0}, {1}}, ten, nullptr, {0, {0}, {1}})();
  mgpuMemRefCopyBatch(0, 1, nullptr, nullptr, 4, stream());
  EXPECT_EQ(mgpuTakeLastError(), nullptr);
}

} // namespace
