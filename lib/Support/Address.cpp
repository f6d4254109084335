#include "Support/Address.h"

#include <cerrno>
#include <sys/uio.h>

namespace mgpu {

bool isReadable(Address address) {
  char byte = 0;
  iovec to{&byte, 1};
  iovec from{pointerTo(address), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, /*flags=*/0) == 1 ||
         errno != EFAULT;
}

} // namespace mgpu
