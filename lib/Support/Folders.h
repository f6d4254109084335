// Where a tool finds the rest of mgpu: relative to its own file, so that a
// prefix can be moved and a tool linked to.

#ifndef MGPU_SUPPORT_FOLDERS_H
#define MGPU_SUPPORT_FOLDERS_H

#include <filesystem>

namespace mgpu {

std::filesystem::path libraryFolder();
std::filesystem::path dataFolder();

} // namespace mgpu

#endif
