#include "Backend/Cpu/Check/Accesses.h"

#include "Backend/Cpu/Worker.h"

#include <cstring>
#include <utility>

namespace mgpu::backend::cpu {

/// Marks the bytes of workgroup and private memory that nothing wrote. No
/// buffer was copied there, so a store of them to global memory is no copy
/// either.
static constexpr char localMark = 0x55;

Accesses::Accesses(Worker &worker, std::span<const Block> blocks,
                   std::shared_ptr<QueuedWork> work)
    : races(*worker.host.sanitizer, std::move(work),
            roundUp(blocks.back().firstThread + threadsOf(blocks.back()),
                    warpSize),
            /*ignoresOwn=*/worker.program.isBuiltIn),
      worker(worker), sanitizer(*worker.host.sanitizer),
      isBuiltIn(worker.program.isBuiltIn),
      unwrittenReads(blocks.back().firstThread + threadsOf(blocks.back())) {
  const Program &program = worker.program;
  for (const Block &block : blocks) {
    const Address shared = addressOf(block.shared);
    Region &whole = allShared.emplace_back(
        Region{Region::Shared, {shared, shared + worker.sharedBytes}});
    whole.addShadow(/*isUnwritten=*/true);
    auto addShared = [&](const CompiledKernel::Shared &variable) {
      Region &region = ownRegions.emplace_back(whole);
      region.range = {shared + variable.offset,
                      shared + variable.offset + variable.bytes};
      region.name = variable.name;
      region.place = worker.code.place;
      region.cells = &whole.cellOf(region.range.begin);
      region.unwritten += variable.offset;
    };
    std::ranges::for_each(worker.code.sharedVariables, addShared);
    if (shared != 0)
      addShared({"dynamic", worker.code.dynamicSharedOffset,
                 block.dynamicSharedBytes});
  }
  for (const Program::Global &global : program.globals)
    if (!global.isWritable)
      ownRegions.push_back({Region::Variable, rangeOf(global), global.name});
}

void Accesses::beginBlock(uint64_t index) {
  races.beginBlock(index);
  for (const Region &whole : allShared)
    std::memset(whole.unwritten, localMark, whole.range.size());
  sharedReleases.clear();
  forgetRemoved();
  stale.clear();
  last = nullptr;
}

void Accesses::addPrivate(uint32_t thread, Address begin, size_t bytes,
                          char *unwritten, Site site) {
  privates.resize(unwrittenReads.size());
  const Range range{begin, begin + bytes};
  std::memset(unwritten, localMark, bytes);
  // Those that it overlaps have gone out of scope.
  Region *same = nullptr;
  for (Region &old : privates[thread]) {
    if (old.range.intersects(range))
      old.range = {};
    same = old.range.empty() ? &old : same;
  }
  Region &region =
      same ? *same : privates[thread].emplace_back(Region{Region::Private});
  region.range = range;
  region.unwritten = unwritten;
  region.place = worker.program.places[site.place];
}

void Accesses::markWritten(uint32_t thread, Address address) {
  if (const Region *region = find(thread, address, /*orEnd=*/false);
      region && region->kind == Region::Private)
    std::memset(region->unwritten, 0, region->range.size());
}

const Region *Accesses::find(uint32_t thread, Address address, bool orEnd) {
  auto holds = [&](const Region &region) {
    return address - region.range.begin < region.range.size();
  };
  if (!privates.empty())
    for (const Region &region : privates[thread])
      if (holds(region))
        return &region;
  for (const Region &region : ownRegions)
    if (holds(region) ||
        (orEnd && region.kind == Region::Shared && address == region.range.end))
      return &region;
  if (auto next = held.upper_bound(address);
      next != held.end() && holds(*next->second))
    return next->second.get();
  std::shared_ptr<const Region> region = sanitizer.find(address, orEnd);
  if (!region)
    return nullptr;
  std::shared_ptr<const Region> &kept = held[region->range.end];
  if (kept && kept != region)
    stale.push_back(kept);
  return (kept = region).get();
}

inline Record Accesses::recordOf(const Access &access) const {
  Record record{};
  record.isWrite = access.isWrite;
  record.scope = access.site.scope;
  record.place = access.site.place;
  record.thread = access.thread;
  record.stamp = asyncStamp ? asyncStamp : races.threads.now;
  return record;
}

std::string Accesses::describe(const Access &access) {
  return races.describe(recordOf(access), access.bytes);
}

void Accesses::failBounds(const Region &region, const Access &access) {
  const auto offset = int64_t(access.address - region.range.begin);
  fail(Failure::KernelFault, findingPrefix,
       "an access out of bounds: ", describe(access), " is at offset ", offset,
       ", ", offset < 0 ? "before the start of " : "past the end of ",
       region.describe());
}

void Accesses::forgetRemoved() {
  if (uint64_t now = sanitizer.removals; std::exchange(removals, now) != now) {
    found = {};
    for (auto &[end, region] : std::exchange(held, {}))
      stale.push_back(std::move(region));
  }
}

/// Null for memory that is usable, but of which nothing is remembered.
const Region *Accesses::resolve(Address root, const Access &access) {
  forgetRemoved();
  const Range range{access.address, access.address + access.bytes};
  const Region *region = find(access.thread, root, /*orEnd=*/true);
  // A buffer may be registered in several parts, and a root lie before them.
  const bool isByAddress = !region || region->kind == Region::Registered;
  if (const Region *other =
          isByAddress ? find(access.thread, range.begin, /*orEnd=*/false)
                      : nullptr)
    region = other;
  const bool fits =
      region && range.begin <= range.end && region->range.contains(range);
  if (region && region->isFreed)
    fail(Failure::KernelFault, findingPrefix,
         "a use after free: ", describe(access), " is at offset ",
         int64_t(range.begin - region->range.begin), " of ",
         region->describe());
  if (!fits && isByAddress && (!region || region->kind == Region::Registered) &&
      worker.canReach(range))
    return nullptr;
  if (!region)
    fail(Failure::KernelFault, findingPrefix,
         "an access out of bounds: ", describe(access), " is at ",
         worker.describeStray(range.begin));
  if (!fits)
    failBounds(*region, access);
  if (region->kind != Region::Private)
    found[access.site.number] = {root,
                                 region,
                                 region->range.begin,
                                 region->cells &&
                                         region->range.begin % wordBytes == 0
                                     ? region->range.size()
                                     : 0,
                                 region->cells,
                                 region->unwritten,
                                 region->kind == Region::Shared};
  return region;
}

[[gnu::always_inline]] inline const Region *
Accesses::locate(Address root, const Access &access) {
  const Region *known = found[access.site.number].region;
  const bool isKnown =
      root == found[access.site.number].root && known &&
      access.address - known->range.begin < known->range.size() &&
      access.bytes <= known->range.end - access.address &&
      removals == sanitizer.removals.load(std::memory_order_relaxed);
  last = isKnown ? known : resolve(root, access);
  const size_t alignment = size_t{1} << access.site.alignmentShift;
  if (access.address % alignment != 0) [[unlikely]]
    fail(Failure::KernelFault, findingPrefix,
         "a misaligned access: ", describe(access), " needs a multiple of ",
         alignment, ", but is at ",
         last ? concat("offset ", access.address - last->range.begin, " of ",
                       last->describe())
              : formatAddress(access.address));
  return last;
}

[[gnu::always_inline]] inline void Accesses::addRecord(const Region &region,
                                                       const Access &access,
                                                       const char *value) {
  if (!region.cells)
    return;
  if (std::optional<Races::Race> race = races.add(
          region, recordOf(access), access.address, access.bytes, value))
      [[unlikely]]
    races.report(region, *race, recordOf(access), access.bytes);
}

const char *Accesses::read(uint32_t thread, Address root, Address address,
                           size_t bytes, Site site) {
  if (bytes == 0)
    return nullptr;
  const Access access{thread, address, bytes, site, /*isWrite=*/false};
  const Region *region = locate(root, access);
  if (!region)
    return nullptr;
  addRecord(*region, access, /*value=*/nullptr);
  const char *marks = region->findUnwritten(address, bytes);
  if (marks)
    unwrittenReads[thread] = {access, region};
  return marks;
}

void Accesses::write(uint32_t thread, Address root, Address address,
                     size_t bytes, Site site, const char *value,
                     const char *unwritten) {
  if (bytes == 0)
    return;
  const Access access{thread, address, bytes, site, /*isWrite=*/true};
  if (const Region *region = locate(root, access)) {
    addRecord(*region, access, value);
    if (site.updates && region->findUnwritten(address, bytes)) {
      unwrittenReads[thread] = {{thread, address, bytes, site}, region};
      failUnwritten(thread, site);
    }
    if (value && unwritten && region->kind < Region::Shared &&
        std::memchr(unwritten, localMark, bytes))
      failUnwritten(thread, site);
    region->setUnwritten(address, bytes, unwritten);
    // The host may be polling it.
    if (site.scope == Scope::Device && !site.updates && region->isSeenByHost())
      races.threads.signalHost(thread, site);
  }
  if (site.scope != Scope::None)
    races.threads.publish(thread, releasesAt(address), address, site);
}

void Accesses::addCopy(uint32_t thread, AsyncCopy &copy) {
  const auto [readStamp, reads] = races.threads.beginAsync("asynchronous copy");
  const auto [writeStamp, writes] =
      races.threads.beginAsync("asynchronous copy");
  copy.read = reads;
  copy.done = unite(reads, writes);
  Site ofWrite = copy.site;
  ++ofWrite.number;
  ofWrite.updates = copy.reduction != Reduction::None;
  ofWrite.scope = ofWrite.updates ? Scope::Device : Scope::None;
  for (const auto &[to, from, bytes] : copy.pieces) {
    asyncStamp = readStamp;
    const char *marks = from ? read(thread, translate(copy.fromRoot),
                                    translate(from), bytes, copy.site)
                             : nullptr;
    asyncStamp = writeStamp;
    write(thread, translate(copy.toRoot), translate(to), bytes, ofWrite,
          /*value=*/nullptr, marks);
    if (marks && (ofWrite.updates || (last && last->kind < Region::Shared &&
                                      std::memchr(marks, localMark, bytes))))
      failUnwritten(thread, copy.site);
  }
  asyncStamp = 0;
}

Clock Accesses::addProduct(uint32_t thread, Site site, Address shared,
                           std::span<const SharedMatrix> operands) {
  Clock done;
  std::tie(asyncStamp, done) = races.threads.beginAsync("wgmma");
  for (const SharedMatrix &matrix : operands) {
    Address root = 0;
    matrix.forEachChunk([&](size_t offset, uint32_t, uint32_t) {
      root = root ? root : shared + offset;
      if (read(thread, root, shared + offset, SharedMatrix::chunkBytes, site))
        failUnwritten(thread, site);
    });
  }
  asyncStamp = 0;
  return done;
}

Releases &Accesses::releasesAt(Address address) {
  return Range{allShared.front().range.begin, allShared.back().range.end}
                 .contains({address, address + 1})
             ? sharedReleases
             : sanitizer.releases;
}

void Accesses::observe(uint32_t thread, Address address, Site site) {
  races.threads.observe(thread, releasesAt(address), address, site);
}

void Accesses::failUnwritten(uint32_t thread, Site use) {
  const auto &[access, region] = unwrittenReads[thread];
  if (isBuiltIn || !region)
    return;
  const std::string &place = worker.program.places[use.place];
  fail(Failure::KernelFault, findingPrefix,
       "a read of memory that nothing wrote: ", describe(access),
       " is at offset ", access.address - region->range.begin, " of ",
       region->describe(),
       place.empty() || use.place == access.site.place
           ? ""
           : "; its value is used at " + place);
}

std::string Accesses::describeLastBuffer() const {
  return last ? last->describe() : "other memory";
}

} // namespace mgpu::backend::cpu
