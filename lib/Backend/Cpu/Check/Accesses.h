// MGPU_CHECK's look at each access of one worker's blocks. A finding is a
// kernel fault.

#ifndef MGPU_BACKEND_CPU_CHECK_ACCESSES_H
#define MGPU_BACKEND_CPU_CHECK_ACCESSES_H

#include "Backend/Cpu/Check/Races.h"

namespace mgpu::backend::cpu {

class Accesses {
public:
  /// For a kernel's blocks. Only the index of `block` may change.
  Accesses(Worker &worker, const Block &block,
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
  /// After an atomic or volatile read.
  void observe(uint32_t thread, Address address, Site site);
  void fence(uint32_t thread, Site site) { races.threads.fence(thread, site); }
  /// The thread is about to compute with what an earlier read gave.
  void failUnwritten(uint32_t thread, Site use);

  void addPrivate(uint32_t thread, Address begin, size_t bytes, char *unwritten,
                  Site site);
  /// For a variable that is given to code which is not checked.
  void markWritten(uint32_t thread, Address address);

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

  Region allShared{Region::Shared};
  /// The variables in that, and the module's constants.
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
};

} // namespace mgpu::backend::cpu

#endif
