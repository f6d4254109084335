#include "CpuDevice.h"

#include "Backend/Cpu/Arena.h"
#include "Simulator.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

bool mgpu::test::onCpu() {
  static const bool answer = [] {
    const char *backend = std::getenv("MGPU_BACKEND");
    return backend && std::string_view(backend) == "cpu";
  }();
  return answer;
}

static void skipIf(bool isLacking, const char *needed) {
  if (!isLacking)
    return;
  [&] { GTEST_SKIP() << "needs " << needed; }();
  // GoogleTest takes this for a result that is already recorded.
  throw testing::AssertionException(
      {testing::TestPartResult::kSkip, __FILE__, __LINE__, needed});
}

void mgpu::test::skipOnCpu(const char *needed) { skipIf(onCpu(), needed); }

void mgpu::test::skipOnHip(const char *needed) { skipIf(onHip(), needed); }

void mgpu::test::skipUnlessCuda(const char *needed) {
  skipIf(onCpu() || onHip(), needed);
}

uint32_t *mgpu::test::behindTheScenes(uint32_t *onDevice) {
  static const size_t span = backend::cpu::Arena::wantedSpan();
  return static_cast<uint32_t *>(pointerTo(addressOf(onDevice) - span));
}

std::string mgpu::test::inBuildTree(const std::string &path) {
  auto program = std::filesystem::read_symlink("/proc/self/exe");
  return program.parent_path().parent_path() / path;
}

static std::string readBuilt(const std::string &name) {
  std::ifstream file(mgpu::test::inBuildTree("test/Support/" + name));
  EXPECT_TRUE(file) << name << " was not built";
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string mgpu::test::bitcode(const std::string &name) {
  return readBuilt(name + ".bc");
}

std::string mgpu::test::codeObject(const std::string &name) {
  return readBuilt("SimulatedHip/" + name + ".hsaco");
}
