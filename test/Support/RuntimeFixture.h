// Helpers for tests of the C API. Each test has its own process, and nothing
// here calls mgpu's runtime until the test does, so it may set variables first.

#ifndef MGPU_TEST_SUPPORT_RUNTIMEFIXTURE_H
#define MGPU_TEST_SUPPORT_RUNTIMEFIXTURE_H

#include "Support/CpuDevice.h"
#include "Support/Simulator.h"
#include "Support/TestKernels.h"
#include "mgpu/mgpu.h"

#include <gmock/gmock.h>
#include <vector>

namespace mgpu::test {

using Words = std::vector<uint32_t>;

inline MgpuModule load(std::string_view image) {
  return mgpuModuleLoad(&image.front(), image.size());
}

inline MgpuModule loadBitcode(const char *name) {
  std::string image = bitcode(name);
  return mgpuModuleLoad(image.data(), image.size());
}

/// Loads a module of TestKernels.h in the form that the device takes.
inline MgpuModule loadEither(const char *name, std::string_view ptx) {
  if (onHip())
    return load(codeObject(name));
  return onCpu() ? loadBitcode(name)
                 : mgpuModuleLoadJIT(&ptx.front(), /*optLevel=*/2);
}

inline MgpuModule loadStateless() {
  return loadEither("stateless", statelessModule().ptx);
}
inline MgpuModule loadBump() { return loadEither("bump", bumpModule().ptx); }
inline MgpuModule loadGeometry() {
  return loadEither("geometry", geometryPtx());
}
inline MgpuModule loadHello() { return loadEither("hello", helloPtx()); }

/// A kernel of the stateless module, which is loaded on the first call.
inline MgpuFunction kernel(const char *name) {
  static MgpuModule module = loadStateless();
  return mgpuModuleGetFunction(module, name);
}

/// Launches one thread.
template <typename... Arguments>
void launch(MgpuStream stream, MgpuFunction function, Arguments... arguments) {
  void *params[] = {&arguments..., nullptr};
  mgpuLaunchKernel(function, 1, 1, 1, 1, 1, 1, /*sharedBytes=*/0, stream,
                   params,
                   /*extra=*/nullptr, sizeof...(arguments));
}

/// Launches one thread and waits for it, as a synchronous gpu.launch does.
template <typename... Arguments>
void run(MgpuFunction function, Arguments... arguments) {
  MgpuStream stream = mgpuStreamCreate();
  launch(stream, function, arguments...);
  mgpuStreamSynchronize(stream);
  mgpuStreamDestroy(stream);
}

inline uint32_t *deviceWords(size_t count, MgpuStream stream = nullptr) {
  return static_cast<uint32_t *>(
      mgpuMemAlloc(count * sizeof(uint32_t), stream, /*hostShared=*/0));
}

inline uint32_t *sharedWords(size_t count) {
  return static_cast<uint32_t *>(mgpuMemAlloc(
      count * sizeof(uint32_t), /*stream=*/nullptr, /*hostShared=*/1));
}

/// What `stream` sees there, after its earlier work.
inline Words download(const void *data, size_t count, MgpuStream stream) {
  Words words(count);
  mgpuMemcpy(words.data(), data, count * sizeof(uint32_t), stream);
  return words;
}

inline void ignoreErrors() {
  mgpuSetErrorHandler([](const MgpuError *, void *) {}, nullptr);
}

/// Checks that `call` fails with exactly one error, of that code, whose message
/// holds each of `parts`.
template <typename Call>
void expectError(Call &&call, MgpuErrorCode code,
                 std::initializer_list<std::string> parts) {
  int reports = 0;
  mgpuSetErrorHandler(
      [](const MgpuError *, void *count) { ++*static_cast<int *>(count); },
      &reports);
  call();
  mgpuSetErrorHandler(nullptr, nullptr);
  const MgpuError *error = mgpuTakeLastError();
  ASSERT_NE(error, nullptr) << "the call did not fail";
  EXPECT_EQ(reports, 1) << error->message;
  EXPECT_EQ(error->code, code) << error->message;
  for (const std::string &part : parts)
    EXPECT_THAT(error->message, testing::HasSubstr(part));
}

} // namespace mgpu::test

/// The simulated driver has two, and ctest asks for two CPU devices.
#define REQUIRE_TWO_DEVICES()                                                  \
  if (!::mgpu::test::simulator() && !::mgpu::test::onCpu())                    \
  GTEST_SKIP() << "needs two devices"

#endif
