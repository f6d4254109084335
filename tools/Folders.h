// Where a tool finds the rest of mgpu: relative to its own file, so that a
// prefix can be moved and a tool linked to.

#ifndef MGPU_TOOLS_FOLDERS_H
#define MGPU_TOOLS_FOLDERS_H

#include <filesystem>

namespace mgpu {

/// A prefix has the layout that it was configured with, unlike a build tree.
inline std::filesystem::path besideTool(const char *installed,
                                        const char *built) {
  std::error_code ignored;
  auto bin =
      std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  bool isInstalled = std::filesystem::exists(bin / installed, ignored);
  return (bin / (isInstalled ? installed : built)).lexically_normal();
}

inline std::filesystem::path libraryFolder() {
  return besideTool(MGPU_LIB_FROM_BIN, "../lib");
}

inline std::filesystem::path dataFolder() {
  return besideTool(MGPU_DATA_FROM_BIN, "../share/mgpu");
}

} // namespace mgpu

#endif
