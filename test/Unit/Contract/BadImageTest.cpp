// Truncated and foreign images get a clear error from every back end.

#include "Support/RuntimeFixture.h"

#include <fstream>

using namespace mgpu::test;

namespace {

std::string builtFile(const std::string &path) {
  std::ifstream file(inBuildTree(path));
  return {std::istreambuf_iterator<char>(file), {}};
}

/// The bump module in the formats that the device takes, or in the others.
std::vector<std::string> bumpImages(bool areNative) {
  std::vector<std::string> images;
  if (areNative == (!onCpu() && !onHip()))
    for (std::string_view image :
         {bumpModule().ptx, bumpModule().cubinSm90, bumpModule().fatbin})
      images.emplace_back(image);
  if (areNative == onCpu())
    images.push_back(builtFile("test/Support/bump.bc"));
  if (areNative == onHip())
    images.push_back(builtFile("test/Support/SimulatedHip/bump.hsaco"));
  std::erase(images, "");
  return images;
}

/// Why the image gives no kernel, or nothing. The copy has the exact size, so
/// that a sanitizer sees any overrun.
std::string problemWithImage(std::string_view image, bool passesSize = true) {
  std::vector<char> copy(image.begin(), image.end());
  if (!passesSize)
    copy.push_back('\0');
  MgpuModule module =
      mgpuModuleLoad(copy.data(), passesSize ? image.size() : 0);
  mgpuModuleGetFunction(module, "bump");
  const MgpuError *error = mgpuTakeLastError();
  std::string problem = error ? error->message : "";
  // PTX that ends before its kernel begins is a module without kernels.
  EXPECT_TRUE(!error || error->code == MGPU_ERROR_INVALID_IMAGE ||
              problem.ends_with("it lists no kernels"))
      << problem;
  if (module)
    mgpuModuleUnload(module);
  return problem;
}

TEST(BadImage, EveryTruncationIsRefused) {
  ignoreErrors();
  auto images = bumpImages(/*areNative=*/true);
  ASSERT_FALSE(images.empty());
  for (std::string_view image : images) {
    size_t needed = image.size() - image.ends_with("}\n");
    for (size_t size = 1; size < needed; ++size)
      ASSERT_THAT(problemWithImage(image.substr(0, size)),
                  testing::StartsWith("kernel 'bump': "))
          << size << " of " << image.size() << " bytes";
    EXPECT_EQ(problemWithImage(image), "");
  }
}

TEST(BadImage, OneForAnotherBackEndIsRefusedWithOrWithoutItsSize) {
  ignoreErrors();
  for (const std::string &image : bumpImages(/*areNative=*/false))
    for (bool passesSize : {true, image.starts_with("BC")})
      EXPECT_THAT(problemWithImage(image, passesSize),
                  testing::ContainsRegex(
                      "the image is .*(PTX|cubin|fatbin|code object|bitcode)"));
}

TEST(BadImage, OneForNoDeviceIsRefused) {
  ignoreErrors();
  std::string host = builtFile("lib/libmgpu.so").substr(0, 4096);
  EXPECT_THAT(problemWithImage(host),
              testing::HasSubstr("an ELF file for machine"));
  // Read as 64 bits wide, this one's sections would lie a gibibyte away.
  std::string narrow("\177ELF\1\1", 6);
  narrow.resize(64);
  narrow[43] = narrow[60] = 64;
  EXPECT_THAT(problemWithImage(narrow, /*passesSize=*/false),
              testing::HasSubstr("32-bit"));
  for (bool passesSize : {true, false})
    EXPECT_THAT(problemWithImage("\x89PNG\r\n", passesSize),
                testing::HasSubstr("the image is"));
}

} // namespace
