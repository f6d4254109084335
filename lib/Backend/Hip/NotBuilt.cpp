// Stands in for the back end in a build without HIP's headers.

#include "Backend/Backend.h"

namespace mgpu::backend {

std::unique_ptr<Platform> openHipPlatform() {
  // The library alone proves nothing: it installs on any machine.
  if (access("/dev/kfd", F_OK) == 0)
    fail(Failure::NotBuilt,
         "an AMD GPU driver is installed, but this build of mgpu has no HIP "
         "back end; install HIP's headers and build mgpu again");
  fail(Failure::Unavailable, "no AMD GPU driver was found, and this build of "
                             "mgpu has no HIP back end");
}

} // namespace mgpu::backend
