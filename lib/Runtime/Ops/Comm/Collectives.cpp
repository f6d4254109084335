#include "Runtime/Ops/Comm/Collectives.h"

#include "Runtime/Ops/Blocks.h"
#include "Runtime/Ops/MemRefs/Overlap.h"

#include <utility>

namespace mgpu::comm {

using backend::Transfer;

static constexpr size_t scratchAlignment = 256;

static void requireUsable(const Communicator &comm, std::span<const Job> jobs,
                          const Target &target) {
  comm.breakdown->throwIfHappened();
  const Device &device = comm.device();
  if (&target.device() != &device)
    refuse("the communicator is for ", describe(device),
           ", but the stream is of ", describe(target.device()),
           "; choose the device before the communicator is made");
  if (comm.carrier->blocks())
    target.stream.requireRunning(
        "communication that MPI carries from the host");
  for (const Job &job : jobs) {
    comm.carrier->checkLimits(job.collective);
    for (const std::optional<Buffer> *side : {&job.to, &job.from}) {
      if (!*side || (*side)->count == 0)
        continue;
      const memrefs::Residence &residence = (*side)->residence;
      if (residence.isPageable())
        target.stream.requireRunning("work on pageable memory");
      if (residence.isOutOfReach(device))
        refuse("a memref is on device ", residence.device.value_or(0),
               ", but the communicator is for ", describe(device));
    }
  }
}

static bool suitsCarrier(const Buffer &buffer) {
  return buffer.isContiguous && !buffer.isOnHost();
}

/// Whether any of the jobs writes to that one's source, other than in place.
static bool isOverwritten(const Job &job, const Buffer &source,
                          std::span<const Job> all) {
  return std::ranges::any_of(all, [&](const Job &other) {
    return other.to && other.to->count != 0 && suitsCarrier(*other.to) &&
           !(job.collective.kind == Collective::AllReduce &&
             other.to->first == source.first) &&
           memrefs::overlap(other.to->memref(), source.memref());
  });
}

void Collectives::submit(const CommunicatorPointer &comm,
                         backend::Carrier &carrier,
                         std::span<const Transfer> group,
                         const Collective &named, const Target &target) {
  // By Collective::Kind.
  static constexpr const char *names[] = {
      "(all-reduce)", "(reduce-scatter)", "(all-gather)", "(all-to-all)",
      "(broadcast)",  "(send)",           "(receive)"};
  absl::InlinedVector<Address, 8> operands;
  size_t bytes = 0;
  for (const Transfer &one : group) {
    operands.insert(operands.end(), {one.to, one.from});
    bytes += one.pieceBytes() * std::max(one.piecesRead(carrier.size),
                                         one.piecesWritten(carrier.size));
  }
  auto issue = [&] {
    Lock lock(comm->carrierMutex);
    comm->breakdown->throwIfHappened();
    try {
      carrier.run(group, named, target.stream.handle);
    } catch (const Error &error) {
      // It may have been issued, so the program must not try again either.
      comm->breakdown->note(error.what());
      throw;
    }
  };
  resources.submit(target, {.command = Operation::Call{.issue = issue,
                                                       .bytes = bytes,
                                                       .owner = comm},
                            .name = group.size() == 1 ? names[group[0].kind]
                                                      : "(sends and receives)",
                            .operands = operands,
                            .isOpaque = true});
}

void Collectives::run(const CommunicatorPointer &comm,
                      std::span<const Job> jobs, const Target &target) {
  requireUsable(*comm, jobs, target);
  compareRanks(comm, jobs, target);
  if (const Collective &first = jobs[0].collective;
      first.reduces() && first.count != 0 && !comm->carrier->canReduce(first))
    return reduceByKernels(comm, jobs[0], target);

  struct Staged {
    const Buffer *buffer;
    int64_t count;
    size_t transfer, offset;
    bool isWritten;
  };
  absl::InlinedVector<Transfer, 4> group;
  std::vector<Staged> staged;
  size_t bytes = 0;
  for (const Job &job : jobs) {
    const auto &[collective, to, from] = job;
    auto stage = [&](const Buffer &buffer, int64_t pieces, bool isWritten) {
      const int64_t count = pieces * job.collective.count;
      staged.push_back({&buffer, count, group.size() - 1, bytes, isWritten});
      bytes += roundUp(count * bytesOf(buffer.type), scratchAlignment);
    };
    if (collective.count == 0)
      continue;
    group.push_back({collective, to ? to->first : 0, from ? from->first : 0});
    if (from && (!suitsCarrier(*from) || isOverwritten(job, *from, jobs)))
      stage(*from, collective.piecesRead(comm->size()), /*isWritten=*/false);
    if (to && !suitsCarrier(*to))
      stage(*to, collective.piecesWritten(comm->size()), /*isWritten=*/true);
  }
  if (group.empty())
    return;
  const Scratch scratch(resources, target, bytes);
  auto rowOf = [&](const Staged &one) {
    return Buffer(scratch.address + one.offset, one.count, one.buffer->type,
                  {});
  };
  for (const Staged &one : staged) {
    Transfer &transfer = group[one.transfer];
    (one.isWritten ? transfer.to : transfer.from) = rowOf(one).first;
    if (!one.isWritten)
      one.buffer->copyTo(rowOf(one), executor, target);
  }
  submit(comm, *comm->carrier, group, group[0], target);
  for (const Staged &one : staged)
    if (one.isWritten)
      one.buffer->copyFrom(rowOf(one), executor, target);
}

/// Each rank gets one piece from all, and reduces those in the order of their
/// ranks. That moves as much as a ring does.
void Collectives::reduceByKernels(const CommunicatorPointer &comm,
                                  const Job &job, const Target &target) {
  const auto &[named, to, from] = job;
  if (!to || !from)
    return;
  const int size = comm->size();
  const int64_t count = (from->count + size - 1) / size;
  Transfer step{{Collective::AllToAll, named.type, 0, 0, count}};
  const size_t piece = step.pieceBytes(),
               half = roundUp(size * piece, scratchAlignment);
  const Scratch scratch(resources, target, 2 * half);
  const Address all = scratch.address, own = all + half;
  if (const size_t used = from->count * bytesOf(named.type);
      used != size * piece)
    transfers.submit(backend::Fill{all + used, 0, 1, size * piece - used},
                     target);
  from->copyTo({all, from->count, named.type, {}}, executor, target);
  std::tie(step.to, step.from) = std::pair(own, all);
  submit(comm, *comm->carrier, {&step, 1}, named, target);
  const Buffer result(own, count, named.type, {});
  for (int rank = 1; rank < size; ++rank)
    executor.run(
        {{.kind = memrefs::Action::Reduce,
          .number = named.type,
          .reduction = kernels::Reduction(named.reduction)},
         memrefs::layOutCopy(
             result.memref(),
             Buffer(own + rank * piece, count, named.type, {}).memref())},
        target);
  if (named.kind == Collective::ReduceScatter)
    return to->copyFrom(result, executor, target);
  step.kind = Collective::AllGather;
  std::swap(step.to, step.from);
  submit(comm, *comm->carrier, {&step, 1}, named, target);
  to->copyFrom({all, to->count, named.type, {}}, executor, target);
}

} // namespace mgpu::comm
