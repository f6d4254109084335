// MGPU_CHECK on the CPU devices: what the checks of all their work share.
// Thread safe, and never destroyed.

#ifndef MGPU_BACKEND_CPU_CHECK_SANITIZER_H
#define MGPU_BACKEND_CPU_CHECK_SANITIZER_H

#include "Backend/Checker.h"
#include "Backend/Cpu/Check/Region.h"
#include "Backend/Cpu/Check/ThreadOrder.h"

#include <set>

namespace mgpu::backend::cpu {

/// The memory of work that is not a kernel.
struct Footprint {
  /// Its place is the caller's.
  explicit Footprint(const char *name);

  Work work;
  std::vector<Range> reads;
  bool needsWrittenBytes = true;
  std::vector<Range> writes;
  /// Unless it is 0, the only write is a copy from there.
  Address source = 0;
};

class Sanitizer final : public Checker {
public:
  void noteNewBlock(Range block, MemoryKind kind) override;
  void noteFree(Range block) override;
  void noteNewStream(Stream stream) override;
  void exempt(Stream stream) override;
  bool isExempt(const TaskQueue &stream);

  /// In place of any that it overlaps.
  void add(Region region);
  void remove(Range range);
  /// Null if there is none. With `orEnd`, the address may be just past it.
  std::shared_ptr<const Region> find(Address address, bool orEnd = false);
  /// True if one overlaps the range.
  bool meets(Range range);
  /// Counts frees and removals, after which a region that was found is stale.
  std::atomic<uint64_t> removals = 0;

  /// The host has waited for that work.
  void await(const StreamClock &clock);

  StreamOrder streams;
  Releases releases;

private:
  void erase(Range range) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);

  Mutex mutex;
  /// By end address.
  std::map<Address, std::shared_ptr<const Region>>
      regions ABSL_GUARDED_BY(mutex);
  /// The ends of the latest freed ones.
  std::deque<Address> freed ABSL_GUARDED_BY(mutex);
  std::set<const TaskQueue *> exempted ABSL_GUARDED_BY(mutex);
};

/// For a footprint's reads, and then for its writes.
Task checkFootprint(Sanitizer &sanitizer, std::shared_ptr<QueuedWork> work,
                    const Footprint &footprint, bool areWrites);

inline std::string placeOfCaller() { return callersPlace.data(); }

} // namespace mgpu::backend::cpu

#endif
