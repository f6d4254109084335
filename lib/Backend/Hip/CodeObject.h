// What HIP cannot tell about an AMD code object. Needs no HIP header.

#ifndef MGPU_BACKEND_HIP_CODEOBJECT_H
#define MGPU_BACKEND_HIP_CODEOBJECT_H

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mgpu::backend::hip {

using ParamSizes = std::optional<std::vector<size_t>>;

struct CodeObject {
  /// Such as "gfx90a:xnack-"; empty if the metadata does not say.
  std::string target;
  /// The sizes leave out the hidden parameters, which HIP fills in.
  std::map<std::string, ParamSizes> kernels;
  bool mayHaveGlobals = false;
  bool mayPrint = true;
};

/// A target without its features.
inline std::string chipOf(const std::string &target) {
  return target.substr(0, target.find(':'));
}

/// Fails if the image is truncated or is no code object: HIP takes no size, and
/// would read past the end.
CodeObject readCodeObject(std::string_view image);

} // namespace mgpu::backend::hip

#endif
