// Operations that go in pieces. They need 5 GiB of memory.

#include "Buffer.h"

#include <numeric>

using namespace mgpu::test;

namespace {

TEST(MemRefHuge, MoreThanTwoToTheThirtyTwoElements) {
  constexpr int64_t rows = 65537, columns = 65536, pitch = columns + 16;
  auto *matrix = static_cast<char *>(mgpuMemAlloc(rows * pitch, stream(), 0));
  auto rowOf = [&](int64_t row) {
    return download(matrix + row * pitch, columns / 4, stream());
  };
  Descriptors whole(matrix, {0, {rows, columns}, {pitch, 1}});
  // Each piece starts near a multiple of this.
  auto expectRows = [&](const Words &expected) {
    for (int64_t row = 0; row < rows; row += row % 4096 == 0 ? 4095 : 1)
      ASSERT_EQ(rowOf(row), expected) << row;
  };

  char seven = 7;
  mgpuMemRefFill(2, whole, &seven, 1, stream());
  expectRows(Words(columns / 4, 0x07070707));

  Words line(columns / 4);
  std::iota(line.begin(), line.end(), 0);
  mgpuMemRefCopy(2, whole, 2,
                 Descriptors(line.data(), {0, {rows, columns}, {0, 1}}), 1,
                 stream());
  expectRows(line);

  // A column, and an index, reach past 4 GiB.
  Buffer column(Kind::Device, View::dense({rows}), 1);
  mgpuMemRefCopy(1, Descriptors(matrix, {0, {rows}, {pitch}}), 1,
                 column.descriptor(), 1, stream());
  int32_t last = rows - 1;
  Words gathered(columns / 4);
  mgpuMemRefGather(1, Descriptors(gathered.data(), View::dense({columns})), 2,
                   whole, 0, Descriptors(&last, {}), 1, 4, stream());
  line[0] = column.as<uint8_t>(last);
  EXPECT_EQ(gathered, line);
}

TEST(MemRefHuge, APageableScatterReductionOfSeveralPieces) {
  constexpr int32_t picks = 40000, rows = 7, columns = 256;
  Words sums(rows * columns), indices(picks), expected(sums.size());
  Buffer one(Kind::Device, {0, {picks, columns}, {0, 1}}, 4);
  for (int32_t i = 0; i < picks; ++i)
    indices[i] = i % rows;
  mgpuMemRefScatterReduce(
      2, Descriptors(sums.data(), View::dense({rows, columns})), 2,
      one.descriptor(), 1, Descriptors(indices.data(), View::dense({picks})),
      MGPU_TYPE_I32, MGPU_REDUCE_ADD + MGPU_REDUCE_ATOMIC, 4, stream());
  for (int32_t i = 0; i < rows * columns; ++i)
    expected[i] = std::ranges::count(indices, i / columns) *
                  one.as<uint32_t>(i % columns);
  EXPECT_EQ(sums, expected);
}

} // namespace
