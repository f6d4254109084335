// Cuts blocks from slabs, best fit, and says who owns an address. It only keeps
// the books: it calls no driver and takes no lock.

#ifndef MGPU_RUNTIME_HEAP_H
#define MGPU_RUNTIME_HEAP_H

#include "Support/Address.h"

#include <map>
#include <optional>
#include <set>
#include <vector>

namespace mgpu {

class Heap {
public:
  /// Slabs of one kind on one device. It must outlive them.
  struct Pool {
    int device = 0;
    bool managed = false;
    /// Blocks take a multiple of this, a power of two.
    size_t granularity = 256;

    size_t reserved = 0;
    size_t inUse = 0;
    /// Size and address of each free segment.
    std::set<std::pair<size_t, Address>> free;

    size_t cached() const { return reserved - inUse; }
  };

  /// A block, or the free space between blocks.
  struct Segment {
    Pool *pool;
    Range range;
    Range slab;
    /// The bytes asked for; 0 if the segment is free.
    size_t requested = 0;
    /// The slab was made for this block alone.
    bool dedicated = false;
    /// For the heap's user. False in each new block.
    bool prefetched = false;

    bool isFree() const { return requested == 0; }
    Range block() const { return {range.begin, range.begin + requested}; }
  };

  /// Slabs that overlap the new one were freed by someone else, and are
  /// forgotten.
  void addSlab(Pool &pool, Range slab);
  /// Adds a slab that is all one block.
  void addDedicated(Pool &pool, Range slab);
  void removeSlab(Range slab);
  /// The slabs that hold no block.
  std::vector<Range> emptySlabs(const Pool &pool) const;

  /// None if no free segment is large enough. `bytes` is not 0.
  std::optional<Address> allocate(Pool &pool, size_t bytes);
  /// Frees a block, and returns the free segment that it became part of.
  const Segment &release(const Segment &block);

  /// Null if the address is in no slab. Valid until the heap changes.
  Segment *find(Address address);

private:
  using Segments = std::map<Address, Segment>;

  Segment &insertSlab(Pool &pool, Range slab);

  Segments segments;
};

} // namespace mgpu

#endif
