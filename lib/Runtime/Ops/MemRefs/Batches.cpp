#include "Runtime/Ops/MemRefs/Batches.h"

#include "Runtime/Ops/Blocks.h"
#include "Runtime/Ops/MemRefs/Launch.h"
#include "Runtime/Ops/MemRefs/Overlap.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace mgpu::memrefs {

using backend::MemoryKind;

/// A longer copy pays for a launch of its own.
static constexpr size_t longestBatched = mebibyte;
/// These bound the table and the temporaries of one launch.
static constexpr size_t launchBytesLimit = 64 * mebibyte;
static constexpr size_t launchCopiesLimit = 65536;

/// One copy that is not empty. Each array is by role.
struct Batches::Item {
  /// Built where it is kept: copying it would cost as much as checking it.
  Item(int64_t number, const auto &read)
      : number(number),
        memrefs{read(Destination, number), read(Source, number)} {}

  Job job() const {
    return {.layout = layOutCopy(memrefs[Destination], memrefs[Source]),
            .residences = {residences[Destination], residences[Source]}};
  }

  int64_t number;
  std::array<MemRef, 2> memrefs;
  std::array<Range, 2> spans;
  std::array<Residence, 2> residences;
  size_t bytes = 0;
  /// It has the sizes and strides of the one before it.
  bool isAlike = false;
  /// It is not for the table.
  bool goesAlone = false;
};

namespace {

struct Span {
  Range range;
  Role role;
  bool isContiguous;
  int64_t number;
  const MemRef *memref;
};

/// Each view is compared with those before it that reach furthest, for each
/// role and among contiguous views and others. That finds every overlap of two
/// contiguous views, without trying all pairs.
void checkIndependent(std::array<std::vector<Span>, 2> &spans) {
  auto start = [](const Span &span) { return span.range.begin; };
  for (std::vector<Span> &side : spans)
    if (!std::ranges::is_sorted(side, {}, start))
      std::ranges::sort(side, {}, start);
  auto written = spans[Destination].begin(), read = spans[Source].begin();
  std::array<const Span *, 4> furthest{};
  for (size_t left = 2 * spans[Destination].size(); left != 0; --left) {
    const Span &next =
        read == spans[Source].end() || (written != spans[Destination].end() &&
                                        start(*written) < start(*read))
            ? *written++
            : *read++;
    for (const Span *earlier : furthest)
      if (earlier && earlier->range.end > next.range.begin &&
          (earlier->role == Destination || next.role == Destination) &&
          overlap(*earlier->memref, *next.memref))
        refuse(nameOf(next.role), " of copy ", next.number, " overlaps ",
               nameOf(earlier->role), " of copy ", earlier->number);
    if (const Span *&known = furthest[2 * next.role + next.isContiguous];
        !known || next.range.end >= known->range.end)
      known = &next;
  }
}

/// What the kernel reads: an entry for each block, and then the walks.
class Table {
public:
  /// Sets the layout of the copies that follow, the first of which is given.
  void setLayout(Address to, Address from, const Layout &next) {
    layout = next;
    shifts = {layout.first[Destination] - to, layout.first[Source] - from};
    known = {};
  }

  void add(Address to, Address from) {
    to += shifts[Destination];
    from += shifts[Source];
    KnownWalk &walk = known[std::countr_zero(to | from | kernels::widestUnit)];
    if (walk.placeCount == 0) {
      layout.first = {to, from};
      kernels::Walk planned = planBatchCopy(layout);
      walk = {planned.count, uint32_t(walks.size())};
      walks.append(reinterpret_cast<const char *>(&planned),
                   offsetof(kernels::Walk, axes) +
                       planned.rank * sizeof(kernels::Axis));
    }
    for (uint32_t place = 0; place < walk.placeCount;
         place += kernels::blockThreads)
      entries.push_back({{to, from}, place, walk.offset});
  }

  uint32_t blocks() const { return entries.size(); }

  std::string finish() {
    size_t entryBytes = entries.size() * sizeof(kernels::BatchEntry);
    for (kernels::BatchEntry &entry : entries)
      entry.walkOffset += entryBytes;
    std::string bytes;
    bytes.reserve(entryBytes + walks.size());
    bytes.append(reinterpret_cast<const char *>(entries.data()), entryBytes);
    bytes += walks;
    return bytes;
  }

private:
  struct KnownWalk {
    uint32_t placeCount;
    uint32_t offset;
  };

  std::vector<kernels::BatchEntry> entries;
  std::string walks;
  /// From a copy's first element to where its walk starts.
  std::array<Address, 2> shifts{};
  Layout layout;
  /// The layout's walk for each alignment.
  std::array<KnownWalk, std::bit_width(kernels::widestUnit)> known{};
};

} // namespace

void Batches::launch(std::span<const Item> items, const Target &target) {
  // The pageable sides travel together, each way in one copy.
  std::array<size_t, 2> stagedBytes{};
  // An address in each of the blocks, which neighbours often share.
  std::vector<Address> operands;
  std::array<Range, 2> latest{};
  bool anyPartlyPinned = false;
  for (const Item &item : items)
    for (Role role : {Destination, Source}) {
      const Residence &residence = item.residences[role];
      if (residence.isPageable())
        stagedBytes[role] += roundUp(item.bytes, kernels::widestUnit);
      else if (!latest[role].contains(item.spans[role]))
        operands.push_back(item.spans[role].begin),
            latest[role] = residence.allocation;
      anyPartlyPinned |= residence.isPartlyPinned;
    }
  if (anyPartlyPinned)
    target.finish();
  std::array<std::optional<Temporary>, 2> blocks;
  std::array<Address, 2> onDevice{};
  std::array<std::vector<char>, 2> onHost;
  for (Role role : {Destination, Source})
    if (size_t bytes = stagedBytes[role]) {
      onDevice[role] = blocks[role].emplace(resources, target, bytes).address;
      onHost[role].reserve(bytes);
    }

  Table table;
  std::vector<std::pair<HostView, size_t>> downloads;
  bool lastWasDirect = false;
  for (const Item &item : items) {
    Address to = item.memrefs[Destination].first;
    Address from = item.memrefs[Source].first;
    Role staged = item.residences[Source].isPageable() ? Source : Destination;
    bool isStaged = item.residences[staged].isPageable();
    if (std::exchange(lastWasDirect, !isStaged) && item.isAlike && !isStaged) {
      table.add(to, from);
      continue;
    }
    Layout layout = layOutCopy(item.memrefs[Destination], item.memrefs[Source]);
    if (isStaged) {
      HostView view = densify(layout, staged, layout.dimensions[0].size);
      size_t at = onHost[staged].size();
      onHost[staged].resize(at + roundUp(view.bytes(), kernels::widestUnit));
      layout.first[staged] += onDevice[staged] + at;
      layout.simplify();
      if (staged == Source)
        view.pack(&onHost[Source][at], /*offset=*/0, view.bytes());
      else
        downloads.emplace_back(view, at);
    }
    table.setLayout(to, from, layout);
    table.add(to, from);
  }

  auto upload = [&](Address to, std::span<const char> bytes) {
    transfers.submit({to, addressOf(bytes.data()), bytes.size(),
                      MemoryKind::Device, MemoryKind::Pageable},
                     /*view=*/nullptr, target);
  };
  if (!onHost[Source].empty())
    upload(onDevice[Source], onHost[Source]);
  std::string tableBytes = table.finish();
  Temporary tableBlock(resources, target, tableBytes.size());
  upload(tableBlock.address, tableBytes);
  memrefs::launch(resources, target,
                  {kernels::Family::CopyBatch,
                   /*variant=*/0,
                   table.blocks(),
                   {.first = {0, tableBlock.address}}},
                  operands, stagedBytes[Source] != 0 ? anywhere : Range{});
  if (downloads.empty())
    return;
  std::vector<char> &results = onHost[Destination];
  transfers.submit({addressOf(results.data()), onDevice[Destination],
                    results.size(), MemoryKind::Pageable, MemoryKind::Device},
                   /*view=*/nullptr, target);
  for (const auto &[view, at] : downloads)
    view.unpack(&results[at], /*offset=*/0, view.bytes());
}

void Batches::copy(int64_t count, int64_t rank, const MgpuMemRef *destinations,
                   const MgpuMemRef *sources, int64_t elementBytes,
                   void *stream) {
  if (count < 0)
    refuse("the count of copies is ", count);
  Locator locator(resources, transfers);
  std::vector<Item> items;
  items.reserve(std::min<size_t>(count, launchCopiesLimit));
  auto read = [&](Role role, int64_t number) {
    const MgpuMemRef *array = role == Source ? sources : destinations;
    size_t words = 3 + 2 * size_t(rank);
    return readMemRef(role, rank,
                      static_cast<const MgpuMemRef *>(pointerTo(
                          addressOf(array) + number * words * sizeof(int64_t))),
                      elementBytes);
  };
  auto add = [&](int64_t number) {
    Item &item = items.emplace_back(number, read);
    const auto &[to, from] = item.memrefs;
    if (!checkShapes(to.sizes, from.sizes, elementBytes))
      return items.pop_back();
    item.bytes = elementBytes;
    for (int64_t size : to.sizes)
      item.bytes *= size;
    item.isAlike = items.size() > 1;
    item.goesAlone = item.bytes > longestBatched;
    for (Role role : {Destination, Source}) {
      const MemRef &memref = item.memrefs[role];
      item.spans[role] = memref.span();
      item.residences[role] = locator.locate(role, memref, item.spans[role]);
      item.goesAlone |= item.spans[role].size() > kernelLimit;
      item.isAlike =
          item.isAlike &&
          areEqual(memref.sizes, items.end()[-2].memrefs[role].sizes) &&
          areEqual(memref.strides, items.end()[-2].memrefs[role].strides);
    }
    item.goesAlone |= isOnHost(item.residences[Destination].kind) &&
                      isOnHost(item.residences[Source].kind);
    if (!item.isAlike)
      checkDestination(to);
    if (item.spans[Destination].intersects(item.spans[Source]))
      checkApart(to, from, Source);
  };
  for (int64_t number = 0; number < count; ++number)
    withContext([&] { add(number); }, [&] { return concat("copy ", number); });
  if (items.empty())
    return;

  Target target = chooseTarget(resources, stream, items[0].residences);
  target.stream.requireRunning("a batch");
  std::array<std::vector<Span>, 2> spans;
  for (Role role : {Destination, Source}) {
    spans[role].reserve(items.size());
    for (Item &item : items) {
      spans[role].push_back({item.spans[role], role,
                             item.spans[role].size() == item.bytes, item.number,
                             &item.memrefs[role]});
      item.goesAlone |= item.residences[role].isOutOfReach(target.device());
    }
  }
  checkIndependent(spans);
  for (const Item &item : items)
    if (item.goesAlone)
      withContext([&] { Executor::check(item.job(), target); },
                  [&] { return concat("copy ", item.number); });

  size_t kept = 0;
  for (bool followsKept = false; Item &item : items) {
    item.isAlike &= std::exchange(followsKept, !item.goesAlone);
    if (item.goesAlone)
      executor.run(item.job(), target);
    else if (&item != &items[kept++])
      items[kept - 1] = item;
  }
  for (size_t begin = 0, end = 0; begin < kept; begin = end) {
    for (size_t bytes = 0; end < kept && end - begin < launchCopiesLimit &&
                           bytes < launchBytesLimit;)
      bytes += items[end++].bytes;
    launch(std::span(items).subspan(begin, end - begin), target);
  }
}

} // namespace mgpu::memrefs
