// Images and arguments, good and bad.

#include "Unit/Cpu/CpuFixture.h"

using namespace mgpu::test;

namespace {

class Input : public CpuFixture {
protected:
  static void expectInvalid(const std::string &image,
                            std::initializer_list<std::string> parts) {
    MgpuModule module = mgpuModuleLoad(image.data(), image.size());
    expectError([&] { mgpuModuleGetFunction(module, "empty"); },
                MGPU_ERROR_INVALID_IMAGE, parts);
    mgpuModuleUnload(module);
  }
};

TEST_F(Input, TruncatedBitcodeIsRefusedAndSpoilsNothing) {
  std::string whole = bitcode("stateless");
  for (size_t size = 4; size < whole.size() * 3 / 4; size += 101)
    expectInvalid(whole.substr(0, size), {"bitcode", "truncated"});
  EXPECT_NE(kernel("empty"), nullptr);
}

TEST_F(Input, CorruptBitcodeIsRefused) {
  std::string whole = bitcode("stateless");
  for (size_t kept : {size_t{4}, size_t{64}, whole.size() / 2})
    for (char junk : {'\0', '\xff'})
      expectInvalid(whole.substr(0, kept).append(whole.size() - kept, junk),
                    {"bitcode", "corrupt"});
}

TEST_F(Input, BitcodeForAnotherTargetIsRefused) {
  expectInvalid(bitcode("host"), {"x86_64", "nvptx64"});
}

TEST_F(Input, OtherImagesSayHowToCompileForTheCpu) {
  expectInvalid(".version 8.0", {"PTX", "MGPU_BACKEND is cpu", "format=llvm"});
  expectInvalid("hello", {"not LLVM bitcode", "format=llvm"});
}

TEST_F(Input, BitcodeNeedsItsSize) {
  expectError([] { mgpuModuleLoad(bitcode("bump").data(), 0); },
              MGPU_ERROR_INVALID_ARGUMENT, {"size"});
}

TEST_F(Input, WithoutThePluginOnlyKernelsAreMissing) {
  set("LD_LIBRARY_PATH", inBuildTree("without-plugin"));
  auto program = [] {
    uint32_t *word = deviceWords(1);
    mgpuMemset32(word, 3, 1, nullptr);
    EXPECT_EQ(download(word, 1, nullptr), Words{3});
    expectError([] { kernel("empty"); }, MGPU_ERROR_UNAVAILABLE,
                {"without-plugin/libmgpu-cpu.so", "LLVM 22"});
    exitWithResult();
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), "");
}

TEST_F(Input, ExtraHoldsTheArgumentsAndMustHoldThemAll) {
  struct {
    uint32_t *data, value, count;
  } packed{zeroedWords(2), 7, 2};
  size_t size = sizeof packed;
  void *bufferKey = reinterpret_cast<void *>(1);
  void *sizeKey = reinterpret_cast<void *>(2);
  auto launchWith = [](std::vector<void *> extra) {
    extra.push_back(nullptr);
    mgpuLaunchKernel(kernel("add"), 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr,
                     extra.data(), 0);
  };
  auto expectRefused = [&](const std::vector<void *> &extra) {
    expectError([&] { launchWith(extra); }, MGPU_ERROR_INVALID_ARGUMENT,
                {"16 bytes"});
  };
  launchWith({bufferKey, &packed, sizeKey, &size});
  packed.value = 100;
  launchWith({sizeKey, &size, bufferKey, &packed});
  expectRefused({});
  expectRefused({bufferKey, &packed});
  --size;
  expectRefused({bufferKey, &packed, sizeKey, &size});
  EXPECT_EQ(download(packed.data, 2, nullptr), Words(2, 107));
}

TEST_F(Input, AStreamMadeElsewhereIsRefused) {
  int notAStream = 0;
  expectError([&] { mgpuStreamSynchronize(&notAStream); },
              MGPU_ERROR_INVALID_ARGUMENT, {"mgpuStreamCreate"});
}

} // namespace
