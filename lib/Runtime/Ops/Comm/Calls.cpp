// The checks of a call, and the groups that a thread forms.

#include "Runtime/Ops/Comm/Collectives.h"

#include "Runtime/Ops/Reporter.h"
#include "mgpu/Mpi.h"

#include <absl/cleanup/cleanup.h>
#include <utility>

namespace mgpu::comm {
namespace {

struct Group {
  CommunicatorPointer comm;
  std::vector<Job> jobs;
  bool isDoomed = false;
};

thread_local std::optional<Group> openGroup;

Collective readCollective(const Call &call, bool isOfMpi) {
  const kernels::Number type = memrefs::readElementType(call.type);
  if (call.reduction < MGPU_REDUCE_ADD ||
      call.reduction > (isOfMpi ? int32_t(MGPU_MPI_BXOR)
                                : int32_t(MGPU_REDUCE_UNSIGNED_MAX)))
    refuse("the reduction ", call.reduction,
           " is no MgpuReduction of a collective");
  if (call.reduction > MGPU_REDUCE_MAX && call.type > MGPU_TYPE_I64)
    refuse("an unsigned, logical or bitwise reduction needs an integer type");
  return {call.kind, type, call.reduction, call.peer};
}

/// NCCL would hang.
void requirePairsWithSelf(std::span<const Job> jobs, int rank) {
  int unmatched = 0;
  for (const Job &job : jobs)
    if (job.collective.peer == rank && job.collective.count != 0)
      unmatched += job.from ? 1 : -1;
  if (unmatched != 0)
    refuse(
        "a rank's send to itself and the receive of that must be in one group");
}

} // namespace

Job Collectives::read(const Call &call, const Communicator &comm,
                      bool isOfMpi) {
  Job job{readCollective(call, isOfMpi)};
  auto &[collective, to, from] = job;
  const bool isRoot =
      call.kind == Collective::Broadcast && call.peer == comm.rank();
  memrefs::Locator locator(resources, transfers);
  if (call.kind != Collective::Send && !isRoot)
    to.emplace(locator, memrefs::Destination, call.destination,
               collective.type);
  if (call.kind == Collective::Broadcast ? isRoot
                                         : call.kind != Collective::Receive)
    from.emplace(locator, memrefs::Source, call.source, collective.type);
  const int64_t read = collective.piecesRead(comm.size()),
                written = collective.piecesWritten(comm.size());
  collective.count = from ? from->count / read : to ? to->count : 0;
  if (from && from->count % read != 0)
    refuse(collective.name(), " cannot cut the source's ", from->count,
           " elements into equal pieces for ", comm.size(), " ranks");
  if (to && to->count != collective.count * written)
    refuse(collective.describe(), " among ", comm.size(), " ranks writes ",
           collective.count * written, " elements, but the destination has ",
           to->count);
  return job;
}

Target Collectives::targetFor(const Communicator &comm, void *stream) {
  const int ordinal = comm.device().info.ordinal;
  return resources.target(stream, ordinal, ordinal);
}

void Collectives::perform(const Call &call, const CommunicatorPointer &comm,
                          void *stream) {
  const bool isPair = call.kind >= Collective::Send;
  if (openGroup && (!isPair || (openGroup->comm && openGroup->comm != comm)))
    refuse("a group holds only sends and receives, of one communicator");
  if (isPair && call.peer == MGPU_NO_PEER)
    return;
  if (call.peer < 0 || call.peer >= comm->size())
    refuse("there is no rank ", call.peer, "; the ranks are 0 to ",
           comm->size() - 1);
  const Job job = read(call, *comm);
  if (openGroup) {
    openGroup->comm = comm;
    return openGroup->jobs.push_back(job);
  }
  if (isPair)
    requirePairsWithSelf({&job, 1}, comm->rank());
  run(comm, {&job, 1}, targetFor(*comm, stream));
}

void Collectives::beginGroup() {
  if (openGroup)
    refuse("this thread has begun a group already");
  openGroup.emplace();
  static thread_local const absl::Cleanup atThreadEnd = [] {
    if (openGroup && openGroup->comm)
      Reporter::reportAtExit("a thread has ended without mgpuCommGroupEnd, so "
                             "its group has not run");
    dropGroup();
  };
}

void Collectives::dropGroup() { openGroup.reset(); }

void Collectives::noteRefusal() {
  if (openGroup)
    openGroup->isDoomed = true;
}

void Collectives::endGroup(void *stream) {
  const std::optional<Group> group = std::exchange(openGroup, std::nullopt);
  if (!group)
    refuse("this thread has begun no group");
  if (group->isDoomed)
    refuse("a call in the group was refused, so none has run");
  if (!group->comm)
    return;
  requirePairsWithSelf(group->jobs, group->comm->rank());
  run(group->comm, group->jobs, targetFor(*group->comm, stream));
}

} // namespace mgpu::comm
