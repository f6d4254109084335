// A vendor's library, loaded at run time and never unloaded.

#ifndef MGPU_SUPPORT_SHAREDLIBRARY_H
#define MGPU_SUPPORT_SHAREDLIBRARY_H

#include "Support/Error.h"

#include <dlfcn.h>

namespace mgpu {

class SharedLibrary {
public:
  SharedLibrary(const char *product, const char *file, const char *mend)
      : product(product), handle(dlopen(file, RTLD_NOW | RTLD_LOCAL)) {
    if (!handle)
      fail(Failure::Unavailable, product, " was not found (", dlerror(), "); ",
           mend);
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
