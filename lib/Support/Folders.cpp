#include "Support/Folders.h"

namespace mgpu {

/// A prefix has the layout that it was configured with, unlike a build tree.
static std::filesystem::path besideTool(const char *installed,
                                        const char *built) {
  std::error_code ignored;
  auto bin =
      std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  bool isInstalled = std::filesystem::exists(bin / installed, ignored);
  return (bin / (isInstalled ? installed : built)).lexically_normal();
}

std::filesystem::path libraryFolder() {
  return besideTool(MGPU_LIB_FROM_BIN, "../lib");
}

std::filesystem::path dataFolder() {
  return besideTool(MGPU_DATA_FROM_BIN, "../share/mgpu");
}

} // namespace mgpu
