#include "Runtime/Ops/MemRefs/Executor.h"

#include "Runtime/Ops/Blocks.h"
#include "Runtime/Ops/MemRefs/Launch.h"

#include <algorithm>
#include <cstring>
#include <unordered_map>

namespace mgpu::memrefs {

using backend::MemoryKind;

/// These bound the temporaries. An index may take more room than its row.
static constexpr int64_t stagedLimit = 64 * mebibyte;
static constexpr int64_t stagedLimitWithIndices = 32 * mebibyte;

bool Job::isOnHost() const {
  return action.kind == Action::Copy && !action.hasIndices() &&
         backend::isOnHost(residences[Destination].kind) &&
         backend::isOnHost(residences[Source].kind);
}

bool Job::anyPageable() const {
  return std::ranges::any_of(residences, &Residence::isPageable);
}

Range Job::uploaded() const {
  bool isUpload = residences[Source].isPageable() &&
                  !backend::isOnHost(residences[Destination].kind);
  return isUpload ? anywhere : Range{};
}

HostView densify(Layout &layout, Role role, size_t runBytes) {
  std::vector<Dimension *> moving;
  for (Dimension &dimension : std::span(layout.dimensions).subspan(1))
    if (dimension.strides[role] != 0)
      moving.push_back(&dimension);
  std::ranges::sort(moving, {}, [&](const Dimension *one) {
    return std::abs(one->strides[role]);
  });
  HostView view(std::exchange(layout.first[role], 0), runBytes);
  for (Dimension *dimension : moving) {
    int64_t &stride = dimension->strides[role];
    int64_t dense = view.bytes();
    view.repeat(dimension->size, std::abs(stride));
    if (stride < 0) {
      view.first += (dimension->size - 1) * stride;
      layout.first[role] += (dimension->size - 1) * dense;
    }
    stride = stride < 0 ? -dense : dense;
  }
  return view;
}

void Executor::check(const Job &job, const Target &target) {
  if (job.isOnHost() || job.anyPageable())
    target.stream.requireRunning(
        "work on pageable memory or from host to host");
  if (job.action.kind == Action::Copy && suitsDriver(job.action, job.layout))
    return;
  for (Role role : {Destination, Source, Indices})
    if (job.residences[role].isOutOfReach(target.device()))
      refuse(nameOf(role), " is on device ",
             job.residences[role].device.value_or(0),
             ", but the stream is of device ", target.device().info.ordinal,
             "; only a contiguous copy can cross devices");
}

void Executor::run(const Job &job, const Target &target) {
  if (job.isOnHost())
    return runOnHost(job.layout, target);
  const Residence &written = job.residences[Destination];
  bool writesHost = written.isPageable();
  std::unique_lock lock(hostAtomics, std::defer_lock);
  if (job.action.isAtomic && backend::isOnHost(written.kind)) {
    // Or else other threads would wait for this stream's earlier work.
    if (job.anyPageable())
      target.finish();
    lock.lock();
    // Other streams may be updating its pinned part in place.
    if (written.isPartlyPinned)
      target.queue.finish(allDevices);
  }
  if (!job.anyPageable())
    return runOnDevice(job, job.uploaded(), target);

  if (std::ranges::any_of(job.residences, &Residence::isPartlyPinned))
    target.finish();
  bool hasIndices = job.action.hasIndices();
  splitBySize(job.layout,
              hasIndices   ? Indices
              : writesHost ? Destination
                           : Source,
              hasIndices ? stagedLimitWithIndices : stagedLimit,
              [&](const Layout &piece) {
                runStaged({job.action, piece, job.residences}, target);
              });
}

void Executor::runOnHost(const Layout &layout, const Target &target) {
  auto viewOf = [&](Role role) {
    HostView view(layout.first[role], layout.dimensions[0].size);
    for (const Dimension &outer : std::span(layout.dimensions).subspan(1))
      view.repeat(outer.size, outer.strides[role]);
    return view;
  };
  HostView to = viewOf(Destination), from = viewOf(Source);
  size_t bytes = layout.bytes();
  target.finish();
  if (to.isContiguous())
    return from.pack(pointerTo(to.first), /*offset=*/0, bytes);
  if (from.isContiguous())
    return to.unpack(pointerTo(from.first), /*offset=*/0, bytes);
  std::array<char, 16384> packed;
  for (size_t at = 0; at < bytes; at += packed.size()) {
    size_t size = std::min(packed.size(), bytes - at);
    from.pack(packed.data(), at, size);
    to.unpack(packed.data(), at, size);
  }
}

void Executor::runOnDevice(const Job &job, Range uploaded,
                           const Target &target) {
  const auto &[action, layout, residences] = job;
  Address to = layout.first[Destination];
  size_t bytes = layout.bytes();
  if (suitsGatherInstead(action, layout) &&
      gatherInstead(job, uploaded, target))
    return;
  if (!suitsDriver(action, layout)) {
    launch(resources, target, action, layout, uploaded);
  } else if (action.kind == Action::Copy) {
    transfers.submit({to, layout.first[Source], bytes,
                      residences[Destination].kind, residences[Source].kind},
                     residences[Destination].device, residences[Source].device,
                     target, uploaded);
  } else {
    backend::Fill fill{to, /*value=*/0, action.period, bytes / action.period};
    std::memcpy(&fill.value, action.pattern.data(), action.period);
    transfers.submit(fill, target);
  }
}

/// Notes in a table which row of the source each row of the destination gets,
/// and gathers by that. False, with nothing done, if it can have no table.
bool Executor::gatherInstead(const Job &scatter, Range uploaded,
                             const Target &target) {
  constexpr int64_t entryBytes = sizeof(int32_t);
  const auto [indexBytes, rowCount, rowBytes, report] = scatter.action.indexing;
  const PerRole<Address> &first = scatter.layout.first;
  const auto [count, strides] = scatter.layout.dimensions[1];
  std::optional<Temporary> block;
  Address table = 0;
  if (target.stream.isCapturing() || !attempt([&] {
        table = block
                    .emplace(resources, target,
                             scatter.action.indexing.rowCount * entryBytes)
                    .address;
      }))
    return false;
  auto run = [&](const Action &action, Layout layout) {
    layout.simplify();
    runOnDevice({action, layout}, uploaded, target);
  };
  run({.kind = Action::Fill, .pattern = {0xff}, .period = 1},
      {{table}, {{rowCount * entryBytes, {1, 0, 0}}}});
  run({Action::NumberRows,
       Destination,
       {indexBytes, rowCount, entryBytes, report}},
      {{table, 0, first[Indices]},
       {{entryBytes, {1, 1, 0}}, {count, {0, entryBytes, strides[Indices]}}}});
  run({Action::Copy, Source, {entryBytes, count, strides[Source]}},
      {{first[Destination], first[Source], table},
       {{rowBytes, {1, 1, 0}}, {rowCount, {rowBytes, 0, entryBytes}}}});
  return true;
}

/// Reads the indices, and has the job use `indices` instead, which number only
/// the rows that are touched. Gives the offsets of those rows.
std::vector<int64_t> Executor::renumberRows(Job &job,
                                            std::vector<int64_t> &indices,
                                            const Target &target) {
  kernels::Indexing &indexing = job.action.indexing;
  const int64_t width = indexing.indexBytes;
  Job reading{.layout = {{0, job.layout.first[Indices]}, {{width, {1, 1, 0}}}},
              .residences = {pageable, job.residences[Indices]}};
  int64_t count = 1;
  for (auto &[size, strides] : job.layout.dimensions) {
    if (strides[Indices] == 0)
      continue;
    reading.layout.dimensions.push_back(
        {size, {count * width, strides[Indices], 0}});
    strides[Indices] = count * int64_t{sizeof(int64_t)};
    count *= size;
  }
  std::vector<char> given(count * width);
  reading.layout.first[Destination] = addressOf(given.data());
  reading.layout.simplify();
  run(reading, target);

  std::vector<int64_t> offsets;
  std::unordered_map<int64_t, int64_t> numbers;
  indices.assign(count, -1);
  for (int64_t i = 0; i < count; ++i) {
    int64_t row = width == 4 ? reinterpret_cast<int32_t *>(given.data())[i]
                             : reinterpret_cast<int64_t *>(given.data())[i];
    if (row < 0 || row >= indexing.rowCount) {
      BadIndices::note(indexing.report, row, indexing.rowCount);
      continue;
    }
    // Only in a reduction must those that repeat meet in one row.
    indices[i] = job.action.kind == Action::Reduce
                     ? numbers.try_emplace(row, offsets.size()).first->second
                     : int64_t(offsets.size());
    if (size_t(indices[i]) == offsets.size())
      offsets.push_back(row * indexing.rowStride);
  }
  indexing = {.indexBytes = sizeof(int64_t),
              .rowCount = int64_t(offsets.size())};
  job.layout.first[Indices] = addressOf(indices.data());
  job.residences[Indices] = pageable;
  return offsets;
}

/// The view gives the copy its size and its pageable side.
void Executor::moveView(backend::Copy copy, const HostView &view,
                        const Residence &residence, Range uploaded,
                        const Target &target) {
  (copy.sourceKind == MemoryKind::Pageable ? copy.source : copy.destination) =
      view.first;
  copy.bytes = view.bytes();
  bool isPlain = view.isContiguous() && !residence.isPartlyPinned;
  transfers.submit(copy, isPlain ? nullptr : &view, target, uploaded);
}

void Executor::runStaged(Job job, const Target &target) {
  auto &[action, layout, residences] = job;
  const Range uploaded = job.uploaded();
  std::vector<int64_t> indices, rowOffsets;
  if (action.hasIndices() && residences[action.indexed].isPageable()) {
    rowOffsets = renumberRows(job, indices, target);
    if (rowOffsets.empty())
      return;
  }
  const PerRole<Residence> given = residences;
  PerRole<std::optional<HostView>> views;
  for (Role role : {Destination, Source, Indices}) {
    if (!given[role].isPageable())
      continue;
    HostView &view = views[role].emplace(
        densify(layout, role,
                role == Indices ? action.indexing.indexBytes
                                : layout.dimensions[0].size));
    if (role == action.indexed) {
      action.indexing.rowStride = view.bytes();
      view.repeatAt(std::exchange(rowOffsets, {}));
    }
    residences[role] = {};
  }
  layout.simplify();

  auto move = [&](Role role, bool isUpload, Address dense, MemoryKind kind,
                  Range written) {
    if (const std::optional<HostView> &view = views[role])
      moveView({dense, dense, /*bytes=*/0,
                isUpload ? kind : MemoryKind::Pageable,
                isUpload ? MemoryKind::Pageable : kind},
               *view, given[role], written, target);
  };
  // The other side may be dense in the same order already.
  if (suitsDriver(action, layout)) {
    move(Source, /*isUpload=*/true, layout.first[Destination],
         given[Destination].kind, uploaded);
    return move(Destination, /*isUpload=*/false, layout.first[Source],
                given[Source].kind, uploaded);
  }
  PerRole<std::optional<Temporary>> blocks;
  PerRole<Address> dense{};
  for (Role role : {Destination, Source, Indices})
    if (const std::optional<HostView> &view = views[role])
      dense[role] =
          blocks[role].emplace(resources, target, view->bytes()).address;
  for (Role role : {Destination, Source, Indices}) {
    layout.first[role] += dense[role];
    // A gather leaves the rows of bad indices as they were.
    if (role != Destination || action.kind == Action::Reduce ||
        action.indexed == Source)
      move(role, /*isUpload=*/true, dense[role], MemoryKind::Device, Range{});
  }
  runOnDevice(job, uploaded, target);
  move(Destination, /*isUpload=*/false, dense[Destination], MemoryKind::Device,
       Range{});
}

} // namespace mgpu::memrefs
