// Cuts blocks from slabs, best fit, and says who owns an address. It only keeps
// the books: it calls no driver and takes no lock.

#ifndef MGPU_RUNTIME_HEAP_H
#define MGPU_RUNTIME_HEAP_H

#include "Backend/Memory.h"

#include <absl/container/btree_map.h>
#include <array>
#include <list>
#include <map>
#include <optional>
#include <vector>

namespace mgpu {

class Heap {
public:
  /// Small blocks have slabs of their own, or else they would split the holes
  /// that large ones need.
  enum SlabKind { Small, Large, Dedicated };

  static SlabKind slabKindFor(size_t bytes) {
    return bytes <= 2 * mebibyte ? Small : Large;
  }

  /// What a pool is for, in the order of MgpuMemoryKind.
  enum Use { OnDevice, Managed, Pinned, Exportable, UseCount };

  /// The addresses of free segments of one size, the newest first.
  using Holes = std::list<Address>;
  using HolesBySize = absl::btree_map<size_t, Holes>;

  /// Slabs of one kind on one device. It must outlive them.
  struct Pool {
    int device = 0;
    Use use = OnDevice;
    /// Blocks take a multiple of this, a power of two.
    size_t granularity = 256;
    /// The room that each block has before it, and at least has after it.
    size_t guardBytes = 0;

    size_t reserved = 0;
    size_t inUse = 0;
    size_t peakInUse = 0;
    size_t emptySlabCount = 0;
    /// By SlabKind, then by size. Only the list of size 0 is empty: it keeps
    /// the tree from freeing its root whenever the one hole changes size.
    std::array<HolesBySize, 3> holes;

    size_t cached() const { return reserved - inUse; }
    const char *name() const {
      return std::array{"device", "managed", "pinned", "exportable"}[use];
    }
    backend::MemoryKind kind() const {
      return use == Managed  ? backend::MemoryKind::Managed
             : use == Pinned ? backend::MemoryKind::Pinned
                             : backend::MemoryKind::Device;
    }
  };

  /// A block, or the free space between blocks.
  struct Segment {
    Pool *pool;
    Range range;
    Range slab;
    /// The bytes asked for; 0 if the segment is free.
    size_t requested;
    SlabKind slabKind;
    /// For the heap's user. False in each new block.
    bool flagged;
    /// It counts as cached, but cannot be cut from until it is released.
    bool isRetired;

    bool isFree() const { return requested == 0; }
    bool isLive() const { return !isFree() && !isRetired; }
    Range block() const {
      Address begin = range.begin + pool->guardBytes;
      return {begin, begin + requested};
    }
  };

  /// Slabs that overlap the new one were freed by someone else, and are
  /// forgotten.
  void addSlab(Pool &pool, Range slab, SlabKind kind);
  void removeSlab(Range slab);
  /// The slabs that hold no block.
  std::vector<Range> emptySlabs(const Pool &pool) const;

  /// 0 if no free segment is large enough. `bytes` is not 0. A block takes
  /// all of a dedicated slab, whose size need not be a multiple of anything.
  Address allocate(Pool &pool, size_t bytes, SlabKind kind);
  void release(const Segment &block);
  void retire(const Segment &block);
  void flag(Address block);

  /// None if the address is in no slab.
  std::optional<Segment> find(Address address) const;
  std::vector<Segment> blocks() const;

private:
  struct Slab {
    Pool *pool;
    Range range;
    SlabKind kind;
  };

  /// Small, and in a B-tree, because with many blocks a call's cost is its
  /// cache misses. A segment ends where the next begins, or with its slab.
  struct Entry {
    const Slab *slab;
    uint64_t requested : 62;
    bool flagged : 1;
    bool isRetired : 1;
    /// For a free segment.
    Holes::iterator hole;
  };
  using Entries = absl::btree_map<Address, Entry>;

  Range rangeOf(Entries::const_iterator entry) const;
  void addHole(Entry &entry, const Slab &slab, Range range);
  void removeHole(const Entry &entry, HolesBySize::iterator holes);
  void removeHole(const Entry &entry, size_t bytes);

  /// List nodes to reuse, which keeps malloc off the warm path.
  Holes spareNodes;
  /// By end address.
  std::map<Address, Slab> slabs;
  Entries entries;
};

} // namespace mgpu

#endif
