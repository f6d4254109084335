// MGPU_CHECK's look at each access of one worker's blocks. A finding is a
// kernel fault.

#ifndef MGPU_BACKEND_CPU_CHECK_ACCESSES_H
#define MGPU_BACKEND_CPU_CHECK_ACCESSES_H

#include "Backend/Cpu/Async/Copy.h"
#include "Backend/Cpu/Check/Races.h"
#include "Backend/Cpu/Matrix/Products.h"

namespace mgpu::backend::cpu {

class Accesses {
public:
  /// For a cluster's blocks, of which only the indices may change.
  Accesses(Worker &worker, std::span<const Block> blocks,
           std::shared_ptr<QueuedWork> work);

  void beginBlock(uint64_t index);

  /// `root` is the pointer that the address is an offset from. Both are
  /// translated. Gives the marks of the bytes if any is unwritten, or else
  /// null.
  const char *read(uint32_t thread, Address root, Address address, size_t bytes,
                   Site site);
  /// Either of the value and its marks may be null.
  void write(uint32_t thread, Address root, Address address, size_t bytes,
             Site site, const char *value, const char *unwritten);
  /// Does the same for a plain access of whole words, which are or become
  /// written, if all is as usual. Else false, and that must follow.
  template <size_t Bytes, bool IsWrite>
  [[gnu::always_inline]] bool tryAccess(uint32_t thread, Address root,
                                        Address address, Site site,
                                        const char *value) {
    const Found &known = found[site.number];
    const size_t offset = address - known.begin;
    if (root != known.root || offset >= known.size ||
        known.size - offset < Bytes || address % Bytes != 0)
      return false;
    std::array<char, Bytes> marks{};
    if (known.unwritten)
      std::memcpy(marks.data(), known.unwritten + offset, Bytes);
    if (marks != std::array<char, Bytes>{}) {
      if (!IsWrite)
        return false;
      std::memset(known.unwritten + offset, 0, Bytes);
    }
    const uint64_t access = uint64_t{races.threads.now} << Record::stampShift |
                            uint64_t{thread} << Record::threadShift |
                            site.place << Record::placeShift |
                            (IsWrite ? Record::writeBit : 0) |
                            Record::wholeWord;
    const Stamp settled = known.isShared ? races.threads.settled : orderedBelow;
    Cell *cells = known.cells + offset / wordBytes;
    for (size_t at = 0; at < Bytes; at += wordBytes, ++cells) {
      const int slot =
          Races::slotFor<IsWrite>(*cells, access, settled, races.isAlone);
      if (slot == Races::unusual)
        return false;
      if (IsWrite)
        std::memcpy(pointerTo(address + at), value + at, wordBytes);
      if (slot != Races::notNeeded)
        (*cells)[slot].store(std::bit_cast<Record>(access),
                             std::memory_order_release);
    }
    last = known.region;
    return true;
  }
  /// After an atomic or volatile read.
  void observe(uint32_t thread, Address address, Site site);
  void fence(uint32_t thread, Site site) { races.threads.fence(thread, site); }
  /// The thread is about to compute with what an earlier read gave.
  void failUnwritten(uint32_t thread, Site use);

  /// For what a thread begins, and only a wait ends. The copy gets its clocks,
  /// and the product gives one.
  void addCopy(uint32_t thread, AsyncCopy &copy);
  Clock addProduct(uint32_t thread, Site site, Address shared,
                   std::span<const SharedMatrix> operands);

  void addPrivate(uint32_t thread, Address begin, size_t bytes, char *unwritten,
                  Site site);
  /// For a variable that is given to code which is not checked.
  void markWritten(uint32_t thread, Address address);

  /// Is called for each block, and after a kernel has freed memory.
  void forgetRemoved();

  /// For an assertion about the thread's last access.
  std::string describeLastBuffer() const;

  Races races;

private:
  struct Access {
    uint32_t thread;
    Address address;
    size_t bytes;
    Site site;
    bool isWrite;
  };
  struct Found {
    Address root = 0;
    const Region *region = nullptr;
    /// For tryAccess, which a size of 0 turns away.
    Address begin = 0;
    size_t size = 0;
    Cell *cells = nullptr;
    char *unwritten = nullptr;
    bool isShared = false;
  };
  struct UnwrittenRead {
    Access access;
    const Region *region = nullptr;
  };

  Record recordOf(const Access &access) const;
  const Region *find(uint32_t thread, Address address, bool orEnd);
  const Region *resolve(Address root, const Access &access);
  const Region *locate(Address root, const Access &access);
  void addRecord(const Region &region, const Access &access, const char *value);
  Releases &releasesAt(Address address);
  std::string describe(const Access &access);
  [[noreturn]] void failBounds(const Region &region, const Access &access);

  Worker &worker;
  Sanitizer &sanitizer;
  const bool isBuiltIn;
  const Stamp orderedBelow = races.work->orderedBelow;

  /// One for each block.
  std::vector<Region> allShared;
  /// The variables in those, and the module's constants.
  std::vector<Region> ownRegions;
  std::vector<std::deque<Region>> privates;
  Releases sharedReleases;
  std::vector<UnwrittenRead> unwrittenReads;

  /// By the number of the site.
  std::array<Found, 256> found{};
  uint64_t removals = 0;
  /// Keeps those alive.
  std::map<Address, std::shared_ptr<const Region>> held;
  std::vector<std::shared_ptr<const Region>> stale;
  const Region *last = nullptr;
  /// Unless it is 0, accesses are of that instruction.
  Stamp asyncStamp = 0;
};

} // namespace mgpu::backend::cpu

#endif
