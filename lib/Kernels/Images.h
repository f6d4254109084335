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

/// Empty in a build without clang.
std::span<const Images> allImages();

} // namespace mgpu::kernels

#endif
