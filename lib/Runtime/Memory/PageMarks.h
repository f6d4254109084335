// Tells whether a page of the host is still the one that was marked. The mark
// is a lock, which the system drops when the page is unmapped, and which keeps
// the page from being discarded. Not thread safe.

#ifndef MGPU_RUNTIME_MEMORY_PAGEMARKS_H
#define MGPU_RUNTIME_MEMORY_PAGEMARKS_H

#include "Support/Address.h"

#include <cerrno>
#include <set>
#include <sys/mman.h>
#include <sys/syscall.h>

namespace mgpu {

class PageMarks {
public:
  /// Past the limit on locked memory, it does nothing.
  void mark(Address page) {
    // Not through the C library, where sanitizers ignore such calls.
    if (!isMarked(page) &&
        syscall(SYS_mlock2, page, pageSize(), MLOCK_ONFAULT) == 0)
      marked.insert(page);
  }

  /// Leaves a lock of the program's own.
  void unmark(Address page) {
    if (marked.erase(page) != 0)
      syscall(SYS_munlock, page, pageSize());
  }

  static bool isMarked(Address page) {
    return msync(pointerTo(page), 1, MS_ASYNC | MS_INVALIDATE) != 0 &&
           errno == EBUSY;
  }

private:
  std::set<Address> marked;
};

} // namespace mgpu

#endif
