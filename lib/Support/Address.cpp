#include "Support/Address.h"

#include <cerrno>
#include <sys/mman.h>
#include <sys/uio.h>

namespace mgpu {

bool isReadable(Address address) {
  char byte = 0;
  iovec to{&byte, 1};
  iovec from{pointerTo(address), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, /*flags=*/0) == 1 ||
         errno != EFAULT;
}

[[gnu::noinline]] bool isMapped(Address address) {
  return msync(pointerTo(roundDown(address, pageSize())), 1, MS_ASYNC) == 0 ||
         errno != ENOMEM;
}

} // namespace mgpu
