#include "Backend/Libraries.h"

#include <cstdlib>
#include <vector>

namespace mgpu::backend::libraries {

static std::string findHipFile() {
  const char *root = std::getenv("ROCM_PATH");
  std::vector<std::string> files;
  for (const std::string &folder :
       {std::string(), concat(root && *root ? root : "/opt/rocm", "/lib/")})
    for (const char *version : {".7", ".6", ".5", ""})
      files.push_back(concat(folder, "libamdhip64.so", version));
  // A host's streams and pointers mean nothing to any copy but its own.
  for (int flags : {RTLD_NOLOAD, 0})
    for (const std::string &file : files)
      if (dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | flags))
        return file;
  return "libamdhip64.so";
}

SharedLibrary::Name findHip() {
  static const std::string *const file = new std::string(findHipFile());
  return {"HIP", file->c_str(),
          "for an AMD GPU install ROCm, or set ROCM_PATH to its folder"};
}

} // namespace mgpu::backend::libraries
