// What the simulated driver reads from device code: never its instructions.

#ifndef MGPU_TEST_SUPPORT_SIMULATEDCUDA_IMAGE_H
#define MGPU_TEST_SUPPORT_SIMULATEDCUDA_IMAGE_H

#include <cstdint>
#include <cuda.h>
#include <map>
#include <string>
#include <vector>

namespace mgpu::test::cuda {

struct Kernel {
  struct Parameter {
    size_t offset, size;
  };

  std::string name;
  std::vector<Parameter> parameters;
  unsigned staticSharedBytes = 0;
  /// The last number that the kernel's PTX stores as a literal.
  uint32_t storedLiteral = 0;
};

struct Image {
  std::vector<Kernel> kernels;
  /// The first bytes of each device variable, which is all that twins use.
  std::map<std::string, uint32_t> globals;
};

/// Thrown for an image that a device of the given architecture cannot load.
struct BadImage {
  CUresult result;
  std::string log;
};

/// `arch` is the device's, such as 90.
Image readPtx(std::string_view text, unsigned arch);
/// A cubin, a fatbin or PTX. Like the real driver, this trusts the sizes in it.
Image readImage(const char *bytes, unsigned arch);

} // namespace mgpu::test::cuda

#endif
