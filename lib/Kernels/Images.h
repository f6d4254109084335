// The compiled kernels, which are embedded in the library.

#ifndef MGPU_KERNELS_IMAGES_H
#define MGPU_KERNELS_IMAGES_H

#include "Kernels/Arguments.h"

#include <span>
#include <string_view>

namespace mgpu::kernels {

struct Images {
  Family family;
  uint32_t variant;
  const char *name;
  std::string_view bitcode;
  /// Empty in a build without the CUDA back end.
  std::string_view ptx;
};

/// Every kernel, for one AMD GPU.
struct CodeObject {
  std::string_view chip;
  std::string_view bytes;
};

/// Both are empty in a build without clang, and the second without lld too.
std::span<const Images> allImages();
std::span<const CodeObject> allCodeObjects();

} // namespace mgpu::kernels

#endif
