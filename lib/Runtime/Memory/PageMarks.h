// Tells whether a page of the host is still the one that was marked. The mark
// is a lock, which the system drops when the page is unmapped, and which keeps
// the page from being discarded. Not thread safe.

#ifndef MGPU_RUNTIME_MEMORY_PAGEMARKS_H
#define MGPU_RUNTIME_MEMORY_PAGEMARKS_H

#include "Support/Address.h"

#include <cerrno>
#include <map>
#include <optional>
#include <sys/mman.h>
#include <sys/syscall.h>

namespace mgpu {

class PageMarks {
public:
  /// Past its own limit or that on locked memory, it does nothing.
  void mark(Address page) {
    if (isOwnByPage.contains(page) || isOwnByPage.size() == mostMarks)
      return;
    // Not through the C library, where sanitizers ignore such calls.
    if (isLocked(page))
      isOwnByPage[page] = false;
    else if (syscall(SYS_mlock2, page, pageSize(), MLOCK_ONFAULT) == 0)
      isOwnByPage[page] = true;
  }

  /// Leaves a lock of the program's own.
  void unmark(Address page) {
    if (auto mark = isOwnByPage.extract(page); mark && mark.mapped())
      syscall(SYS_munlock, page, pageSize());
  }

  /// None if the page could not be marked.
  std::optional<bool> wasReplaced(Address page) const {
    return isOwnByPage.contains(page) ? std::optional(!isLocked(page))
                                      : std::nullopt;
  }

private:
  /// A mark splits a mapping, and a process may have only 65,530 of those.
  static constexpr size_t mostMarks = 4096;

  static bool isLocked(Address page) {
    return msync(pointerTo(page), 1, MS_ASYNC | MS_INVALIDATE) != 0 &&
           errno == EBUSY;
  }

  std::map<Address, bool> isOwnByPage;
};

} // namespace mgpu

#endif
