#include "Runtime/Ops/MemRefs/Operations.h"

#include "mgpu/MemRef.h"

#include <cstring>

namespace mgpu::memrefs {

kernels::Number readElementType(int32_t type) {
  if (type < MGPU_TYPE_I8 || type > MGPU_TYPE_F64)
    refuse("the type ", type, " is no MgpuElementType");
  return kernels::Number(type);
}

static Action readAction(const Call &call) {
  Action action{.kind = call.kind, .indexed = call.indexed};
  if (action.hasIndices() && call.indexBytes != 4 && call.indexBytes != 8)
    refuse("indices have 4 or 8 bytes, not ", call.indexBytes);
  if (call.kind != Action::Reduce)
    return action;
  int32_t reduction = call.reduction & ~MGPU_REDUCE_ATOMIC;
  action.number = readElementType(call.type);
  if (reduction < MGPU_REDUCE_ADD || reduction > MGPU_REDUCE_UNSIGNED_MAX)
    refuse("the reduction ", call.reduction, " is no MgpuReduction");
  if (reduction > MGPU_REDUCE_MAX && call.type > MGPU_TYPE_I64)
    refuse("an unsigned minimum or maximum needs an integer type");
  action.reduction = kernels::Reduction(reduction);
  action.isAtomic = reduction != call.reduction;
  return action;
}

static void requireAligned(Role role, const MemRef &memref) {
  if (memref.first % memref.elementBytes != 0)
    refuse(nameOf(role), " ", formatAddress(memref.first),
           " is not aligned to its elements of ", memref.elementBytes,
           " bytes");
}

using Sizes = absl::InlinedVector<int64_t, 2 * maxRank>;

/// The shape that the indices pick from `rows`.
static Sizes pickedShape(Role role, const MemRef &rows, const MemRef &indices) {
  if (rows.sizes.empty())
    refuse(nameOf(role), " has rank 0, and so no rows for indices to pick");
  Sizes sizes(indices.sizes.begin(), indices.sizes.end());
  sizes.insert(sizes.end(), rows.sizes.begin() + 1, rows.sizes.end());
  return sizes;
}

static void layOutIndexed(Job &job, const MemRef &rows, const MemRef &other,
                          const MemRef &indices) {
  const Role indexed = job.action.indexed;
  const Role plain = indexed == Source ? Destination : Source;
  const size_t indexRank = indices.sizes.size();
  job.action.indexing = {.indexBytes = indices.elementBytes,
                         .rowCount = rows.sizes[0],
                         .rowStride =
                             rows.sizes[0] > 1 ? rows.strideBytes(0) : 0};
  Layout &layout = job.layout;
  layout.first[indexed] = rows.first;
  layout.first[plain] = other.first;
  layout.first[Indices] = indices.first;
  layout.dimensions = {{rows.elementBytes, {1, 1, 0}}};
  for (size_t i = 0; i < other.sizes.size(); ++i) {
    Dimension dimension{other.sizes[i], {}};
    if (dimension.size == 1)
      continue;
    dimension.strides[plain] = other.strideBytes(i);
    if (i < indexRank)
      dimension.strides[Indices] = indices.strideBytes(i);
    else if (rows.sizes[0] != 0)
      dimension.strides[indexed] = rows.strideBytes(i - indexRank + 1);
    layout.dimensions.push_back(dimension);
  }
  layout.simplify();
}

/// The shortest power of two after which the pattern repeats, if a kernel can
/// hold that much; else 0.
static size_t periodOf(const char *pattern, size_t bytes) {
  for (size_t period = 1; period <= kernels::widestUnit && bytes % period == 0;
       period *= 2)
    if (std::memcmp(pattern, pattern + period, bytes - period) == 0)
      return period;
  return 0;
}

/// The job is a copy that broadcasts the pattern, and stays one unless the
/// pattern can go with the launch.
static void simplifyFill(Job &job, const char *pattern, size_t bytes) {
  auto &[action, layout, residences] = job;
  size_t period = periodOf(pattern, bytes);
  if (period == 0 || layout.first[Destination] % period != 0 ||
      residences[Destination].isPageable()) {
    action.kind = Action::Copy;
    return;
  }
  action.period = period;
  for (size_t i = 0; i < action.pattern.size(); ++i)
    action.pattern[i] = pattern[i % period];
  residences[Source] = {};
  layout.first[Source] = 0;
  layout.dimensions[0].strides[Source] = 0;
  layout.simplify();
}

static MemRef broadcast(const void *element, MemRef like) {
  static constexpr std::array<int64_t, maxRank> zeros{};
  requireNonNull(element, "the pattern");
  like.base = like.first = addressOf(element);
  like.strides = std::span(zeros).first(like.sizes.size());
  return like;
}

void Operations::perform(const Call &call) {
  Job job{readAction(call)};
  Action &action = job.action;
  const bool isReduction = call.kind == Action::Reduce;
  const int64_t elementBytes =
      isReduction ? bytesOf(action.number) : call.elementBytes;
  auto read = [](Role role, Call::Unranked given, int64_t bytes) {
    return readMemRef(role, given.rank, given.descriptor, bytes);
  };
  // By role.
  absl::InlinedVector<MemRef, RoleCount> memrefs = {
      read(Destination, call.destination, elementBytes)};
  memrefs.push_back(call.kind == Action::Fill
                        ? broadcast(call.pattern, memrefs[Destination])
                        : read(Source, call.source, elementBytes));
  std::array shapes = {memrefs[Destination].sizes, memrefs[Source].sizes};
  Sizes picked;
  if (action.hasIndices()) {
    memrefs.push_back(read(Indices, call.indices, call.indexBytes));
    shapes[call.indexed] = picked =
        pickedShape(call.indexed, memrefs[call.indexed], memrefs[Indices]);
  }
  if (!checkShapes(shapes[Destination], shapes[Source], elementBytes))
    return;

  Locator locator(resources, transfers);
  const bool writesAny = !memrefs[Destination].span().empty();
  for (size_t i = 0; i < memrefs.size(); ++i) {
    auto role = Role(i);
    // Only a side with no rows at all is empty here.
    Range span = memrefs[role].span();
    if (span == Range{span.begin, span.begin})
      continue;
    job.residences[role] = locator.locate(role, memrefs[role], span);
    if (isReduction || role == Indices)
      requireAligned(role, memrefs[role]);
    if (role == Destination)
      checkDestination(memrefs[Destination]);
    else if (writesAny && call.kind != Action::Fill)
      checkApart(memrefs[Destination], memrefs[role], role);
  }

  Target target = chooseTarget(resources, call.stream, job.residences);
  if (action.hasIndices()) {
    bool isGather = call.indexed == Source;
    layOutIndexed(job, memrefs[call.indexed],
                  memrefs[isGather ? Destination : Source], memrefs[Indices]);
    action.indexing.report = resources.acquire([&] {
      return resources.badIndices.slot(
          isGather ? BadIndices::Gather : BadIndices::Scatter, target.device());
    });
  } else {
    job.layout = layOutCopy(memrefs[Destination], memrefs[Source]);
  }
  std::string pattern;
  if (call.kind == Action::Fill) {
    if (job.residences[Source].kind == backend::MemoryKind::Device)
      refuse("the pattern is in device memory, which the host cannot read");
    // It may be an element of the destination.
    pattern.assign(static_cast<const char *>(call.pattern), elementBytes);
    job.layout.first[Source] = addressOf(pattern.data());
    job.residences[Source] = pageable;
    simplifyFill(job, pattern.data(), elementBytes);
  }
  Executor::check(job, target);
  executor.run(job, target);
}

} // namespace mgpu::memrefs
