// A vendor's library, loaded at run time and never unloaded.

#ifndef MGPU_SUPPORT_SHAREDLIBRARY_H
#define MGPU_SUPPORT_SHAREDLIBRARY_H

#include "Support/Error.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a member.
/// Declares a member for a function of the member `library`.
#define MGPU_LIBRARY_FUNCTION(name)                                            \
  decltype(&::name) name = library.require<decltype(::name)>(#name)
// NOLINTEND(bugprone-macro-parentheses)

namespace mgpu {

class SharedLibrary {
public:
  struct Name {
    const char *product;
    const char *file;
    /// What to do if it is not found.
    const char *mend;
  };

  explicit SharedLibrary(const Name &name)
      : product(name.product),
        handle(dlopen(name.file, RTLD_NOW | RTLD_LOCAL)) {
    if (!handle)
      handle = dlopen(findInPython(name.file).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!handle)
      fail(Failure::Unavailable, product, " was not found (", dlerror(), "); ",
           name.mend);
  }

  /// Where the loader found it.
  std::string path() const {
    link_map *map = nullptr;
    dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void *>(&map));
    return map->l_name;
  }

  /// Null if there is none.
  template <typename Function>
  Function *find(const char *name) const {
    return reinterpret_cast<Function *>(dlsym(handle, name));
  }

  template <typename Function>
  Function *require(const char *name) const {
    Function *function = find<Function>(name);
    if (!function)
      fail(Failure::Unavailable, product, " lacks ", name,
           "; install a newer version");
    return function;
  }

private:
  /// NVIDIA's wheels in the active environment. Gives `file` if none has it.
  static std::string findInPython(const char *file) {
    std::string path = file;
    for (const char *variable : {"CONDA_PREFIX", "VIRTUAL_ENV"}) {
      const char *prefix = secure_getenv(variable);
      glob_t found{};
      if (prefix && *prefix &&
          glob(concat(prefix, "/lib/python3*/site-packages/nvidia/*/lib/", file)
                   .c_str(),
               0, nullptr, &found) == 0)
        path = found.gl_pathv[0];
      globfree(&found);
    }
    return path;
  }

  const char *product;
  void *handle;
};

} // namespace mgpu

#endif
