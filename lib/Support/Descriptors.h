// Keeps the files that mgpu and the drivers open from taking the place of a
// closed standard input, output or error.

#ifndef MGPU_SUPPORT_DESCRIPTORS_H
#define MGPU_SUPPORT_DESCRIPTORS_H

#include <fcntl.h>
#include <unistd.h>

namespace mgpu {

/// Fills each closed one with a descriptor on which reads and writes still
/// fail.
inline void reserveStandardDescriptors() {
  int spare = 0;
  do
    spare = open("/", O_PATH | O_CLOEXEC);
  while (spare >= 0 && spare <= STDERR_FILENO);
  if (spare >= 0)
    close(spare);
}

} // namespace mgpu

#endif
