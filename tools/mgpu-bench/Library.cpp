#include "Library.h"

#include <dlfcn.h>
#include <stdexcept>

namespace mgpu::bench {

Library::Library(const std::string &path)
    : path(path), handle(dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
  if (!handle)
    throw std::runtime_error(dlerror());
}

void *Library::get(const char *symbol) const {
  if (void *address = dlsym(handle, symbol))
    return address;
  throw std::runtime_error(path + " does not export " + symbol);
}

void Runtime::throwNullBlock(size_t bytes) {
  throw std::runtime_error("mgpuMemAlloc returned null for " +
                           std::to_string(bytes) + " bytes");
}

} // namespace mgpu::bench
