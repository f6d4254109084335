// An image that holds one for each of several chips, in the layout of clang's
// offload bundles.

#ifndef MGPU_BACKEND_BUNDLE_H
#define MGPU_BACKEND_BUNDLE_H

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mgpu::backend {

/// The chips are as `sm_90`, `sm_90a`, `gfx942` and `cpu`.
struct Bundle {
  std::vector<std::string> chips;
  std::vector<std::string_view> images;
};

bool isBundle(std::string_view image);
/// Fails if it is truncated.
Bundle readBundle(std::string_view image);
std::string writeBundle(const Bundle &bundle);

/// The index of the chip whose code suits a device best, if any runs there.
std::optional<size_t> bestFit(std::span<const std::string> chips,
                              std::string_view architecture);

} // namespace mgpu::backend

#endif
