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

bool isReadOnly(Address address) {
  // MADV_POPULATE_READ and _WRITE, from Linux 5.14. They change no byte.
  constexpr int forReading = 22, forWriting = 23;
  void *page = pointerTo(roundDown(address, pageSize()));
  return madvise(page, 1, forWriting) != 0 && errno == EINVAL &&
         madvise(page, 1, forReading) == 0;
}

bool isMapped(Address address) {
  return msync(pointerTo(roundDown(address, pageSize())), 1, MS_ASYNC) == 0 ||
         errno != ENOMEM;
}

} // namespace mgpu
