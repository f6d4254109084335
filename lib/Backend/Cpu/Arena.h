// The address space of the CPU devices' memory, far from the host's heap. It is
// there twice: as pages, and as an alias that nothing can touch. A device block
// goes by its address in the alias, so host code faults on it, and kernels and
// copies translate. Thread safe, and never destroyed.

#ifndef MGPU_BACKEND_CPU_ARENA_H
#define MGPU_BACKEND_CPU_ARENA_H

#include "Support/Address.h"
#include "Support/Mutex.h"

#include <map>
#include <sys/resource.h>

namespace mgpu::backend::cpu {

inline size_t hostMemoryBytes() {
  static const size_t bytes = sysconf(_SC_PHYS_PAGES) * pageSize();
  return bytes;
}

class Arena {
public:
  /// Unused on either side: as far as a 32-bit index reaches, in 16-byte steps.
  static constexpr size_t widestMargin = size_t{1} << 36;

  static size_t wantedSpan() {
    rlimit limit{};
    getrlimit(RLIMIT_AS, &limit);
    return roundDown(std::min<size_t>(4 * hostMemoryBytes() + 2 * widestMargin,
                                      limit.rlim_cur / 3),
                     pageSize());
  }

  static Arena &get();

  /// New pages, or those of the file. One more follows them unused. They are
  /// not huge ones, on which stencils over arrays of 2^n run a third slower.
  Address map(size_t bytes, int file = -1);
  void unmap(Address pages);

  bool isAlias(Address address) const { return address - aliasBegin < span; }
  bool isInPages(Address address) const { return isAlias(address + span); }
  Address aliasOf(Address inPages) const { return inPages + span; }

  /// The size of either half. The pages lie just below the alias.
  size_t span = 0;
  Address aliasBegin = 0;

private:
  Arena();
  Range take(size_t bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void giveBack(Range extent) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);

  Mutex mutex;
  /// The beginnings of the unused ranges, by their ends.
  std::map<Address, Address> holes ABSL_GUARDED_BY(mutex);
  /// The search goes on from here, so a freed address stays unused for long.
  Address cursor ABSL_GUARDED_BY(mutex) = 0;
  std::map<Address, Range> extents ABSL_GUARDED_BY(mutex);
};

/// Where the host can touch the byte that any address names.
inline Address translate(Address address) {
  const Arena &arena = Arena::get();
  return arena.isAlias(address) ? address - arena.span : address;
}

inline Range translate(Range range) {
  return {translate(range.begin), translate(range.begin) + range.size()};
}

template <typename Element>
Element *elementsAt(Address address) {
  return static_cast<Element *>(pointerTo(translate(address)));
}

/// Pages for as long as some blocks run. They are not initialised.
class Scratch {
public:
  explicit Scratch(size_t bytes);
  Scratch(const Scratch &) = delete;
  ~Scratch();

  char *data() const { return static_cast<char *>(pointerTo(range.begin)); }

private:
  Range range;
};

} // namespace mgpu::backend::cpu

#endif
