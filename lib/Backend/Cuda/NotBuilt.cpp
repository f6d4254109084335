// Stands in for the back end in a build without a CUDA toolkit.

#include "Backend/Backend.h"
#include "Backend/Libraries.h"

#include <dlfcn.h>

namespace mgpu::backend {

std::unique_ptr<Platform> openCudaPlatform() {
  if (dlopen(libraries::cudaDriver.file, RTLD_LAZY | RTLD_LOCAL))
    fail(Failure::NotBuilt,
         "an NVIDIA driver is installed, but this build of mgpu has no CUDA "
         "back end; install the CUDA toolkit and build mgpu again");
  fail(Failure::Unavailable, "no NVIDIA driver was found (", dlerror(),
       "), and this build of mgpu has no CUDA back end");
}

} // namespace mgpu::backend
