// Finds MPI's library, for the runtime and for programs that call it
// themselves.

#ifndef MGPU_BACKEND_MPILIBRARY_H
#define MGPU_BACKEND_MPILIBRARY_H

#include "Support/Error.h"

#include <algorithm>
#include <cstdlib>
#include <dlfcn.h>
#include <filesystem>
#include <link.h>
#include <vector>

namespace mgpu::backend::libraries {

/// The prefix of the first mpirun on the PATH; else empty.
inline std::filesystem::path prefixOfMpirun() {
  const char *folders = secure_getenv("PATH");
  std::istringstream list(folders ? folders : "");
  std::error_code missing;
  for (std::string folder; std::getline(list, folder, ':');)
    if (auto file = std::filesystem::canonical(folder + "/mpirun", missing);
        !missing)
      return file.parent_path().parent_path();
  return {};
}

/// Gives its path. Its symbols become global, as its own plugins need.
inline std::string loadMpi() {
  // The first has Open MPI's ABI, and the rest MPICH's.
  std::vector<std::string> names = {"libmpi.so.40", "libmpi.so.12",
                                    "libmpich.so.12", "libmpi_cray.so.12"};
  // Open MPI's launcher speaks only PMIx.
  if (std::getenv("PMI_RANK") && !std::getenv("PMIX_RANK"))
    std::rotate(names.begin(), names.begin() + 1, names.end());
  std::vector<std::pair<std::string, int>> tries;
  if (Dl_info own{}; dladdr(dlsym(RTLD_DEFAULT, "PMPI_Init"), &own) != 0)
    tries.emplace_back(own.dli_fname, RTLD_NOLOAD);
  const size_t known = tries.size();
  for (const std::filesystem::path prefix = prefixOfMpirun();
       const std::string &name : names) {
    // The host's handles mean nothing to any copy but its own.
    tries.emplace(tries.begin() + ptrdiff_t(known), name, RTLD_NOLOAD);
    if (!prefix.empty())
      tries.emplace_back(prefix / "lib" / name, 0);
    tries.emplace_back(name, 0);
  }
  for (const auto &[file, flags] : tries) {
    link_map *library = nullptr;
    if (void *handle = dlopen(file.c_str(), RTLD_NOW | RTLD_GLOBAL | flags);
        handle &&
        dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void *>(&library)) == 0)
      return library->l_name;
  }
  fail(Failure::Unavailable, "MPI was not found (", join(names),
       "); install Open MPI (Debian: openmpi-bin) or MPICH, or add its folder "
       "to LD_LIBRARY_PATH");
}

} // namespace mgpu::backend::libraries

#endif
