// A vendor's library, loaded at run time and never unloaded.

#ifndef MGPU_SUPPORT_SHAREDLIBRARY_H
#define MGPU_SUPPORT_SHAREDLIBRARY_H

#include "Support/Error.h"

#include <dlfcn.h>
#include <link.h>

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
  const char *product;
  void *handle;
};

} // namespace mgpu

#endif
