// When and where mgpu has cuBLASLt run, as the simulated one shows it.

#include "Support/RuntimeFixture.h"
#include "Support/View.h"

#ifdef MGPU_TEST_HAS_CUBLASLT
using namespace mgpu::test;

namespace {

class CublasLt : public testing::Test {
protected:
  void SetUp() override {
    if (!simulator() || onHip())
      GTEST_SKIP() << "needs the simulated CUDA driver";
    words = deviceWords(64);
  }

  /// Copies a word, by a product of 1 x 1 matrices.
  void move(int64_t to, int64_t from, MgpuStream stream) const {
    auto at = [&](int64_t offset) {
      return Descriptors(words, {offset, {1, 1}, {1, 1}});
    };
    mgpuDenseMatMul(2, at(to), 2, at(from), 2, at(from), MGPU_TYPE_F32,
                    MGPU_TYPE_F32, 0, stream);
  }

  uint32_t *words = nullptr;
};

TEST_F(CublasLt, ABatchReplaysProductsAndUpdatesTheirOperands) {
  MgpuStream stream = mgpuStreamCreate();
  for (uint32_t trip = 0; trip < 20; ++trip) {
    const int64_t last = 10 + trip / 8;
    mgpuBatchBegin();
    mgpuMemset32(words, trip, 1, stream);
    move(1, 0, stream);
    move(last, 1, stream);
    mgpuStreamSynchronize(stream);
    mgpuBatchEnd();
    EXPECT_EQ(download(words + last, 1, stream), Words{trip});
  }
  EXPECT_GE(simulator()->calls("cuGraphLaunch"), 10U);
  EXPECT_EQ(simulator()->calls("cuGraphExecChildGraphNodeSetParams"), 2U);
}

TEST_F(CublasLt, BusyStreamsDoNotShareAWorkspaceAndATrimFreesThem) {
  const uint64_t before = simulator()->live(0).allocations;
  Words expected(20);
  for (uint32_t i = 0; i < expected.size(); ++i) {
    MgpuStream stream = mgpuStreamCreate();
    mgpuMemset32(words + i, expected[i] = 100 + i, 1, stream);
    move(32 + i, i, stream);
  }
  mgpuDeviceSynchronize();
  mgpuMemTrim();
  EXPECT_EQ(simulator()->live(0).allocations, before);
  EXPECT_EQ(download(words + 32, expected.size(), nullptr), expected);
}

TEST_F(CublasLt, PageableMemoryIsRefused) {
  float onHost = 0;
  Descriptors given(&onHost, View::dense({1, 1})),
      result(words, View::dense({1, 1}));
  expectError(
      [&] {
        mgpuDenseMatMul(2, result, 2, given, 2, given, MGPU_TYPE_F32,
                        MGPU_TYPE_F32, 0, nullptr);
      },
      MGPU_ERROR_INVALID_ARGUMENT,
      {"the left source is host memory that the device cannot reach"});
}

} // namespace
#endif
