// How the ranks compare what they are about to do.

#include "Runtime/Ops/Comm/Collectives.h"

#include "Runtime/Ops/Blocks.h"

namespace mgpu::comm {

void requireAgreement(std::span<const Collective> ofRanks,
                      std::string_view prefix) {
  for (const Collective &other : ofRanks)
    if (other != ofRanks[0])
      fail(Failure::Communication, prefix, "ranks that disagree: rank 0 is in ",
           ofRanks[0].describe(), ", but rank ", &other - ofRanks.data(),
           " is in ", other.describe());
}

void Collectives::exchange(const CommunicatorPointer &comm,
                           backend::Carrier &carrier,
                           std::vector<backend::Transfer> group,
                           std::span<std::byte> bytes, const Collective &named,
                           const Target &target) {
  const Scratch scratch(resources, target, bytes.size());
  const auto count = int64_t(bytes.size());
  const Buffer onHost(addressOf(bytes.data()), count, kernels::Number::I8,
                      memrefs::pageable),
      onDevice(scratch.address, count, kernels::Number::I8, {});
  for (backend::Transfer &one : group)
    for (Address *side : {&one.to, &one.from})
      *side = *side ? *side - onHost.first + onDevice.first : 0;
  onDevice.copyFrom(onHost, executor, target);
  submit(comm, carrier, group, named, target);
  onDevice.copyTo(onHost, executor, target);
  comm->breakdown->throwIfHappened();
}

/// The last of `all` is the rank's own, and the others are for each rank's.
template <typename Item>
static backend::Transfer gatherInto(std::span<Item> all) {
  return {{Collective::AllGather, kernels::Number::I8, 0, 0, sizeof(Item)},
          addressOf(all.data()),
          addressOf(&all.back())};
}

std::vector<Words> Collectives::gather(const CommunicatorPointer &comm,
                                       Words own, const Collective &named,
                                       const Target &target) {
  std::vector<Words> all(comm->size());
  all.push_back(own);
  exchange(comm, *comm->carrier, {gatherInto(std::span(all))},
           std::as_writable_bytes(std::span(all)), named, target);
  all.pop_back();
  return all;
}

/// A send's description goes ahead of it, to the rank that receives it.
void Collectives::compareRanks(const CommunicatorPointer &comm,
                               std::span<const Job> jobs,
                               const Target &target) {
  if (!comm->checker || target.stream.isCapturing())
    return;
  comm->breakdown->throwIfHappened();
  const Collective &first = jobs[0].collective;
  const bool isOfAll =
      first.kind != Collective::Send && first.kind != Collective::Receive;
  std::vector<Collective> said(isOfAll ? comm->size() + 1 : jobs.size(), first);
  std::vector<backend::Transfer> group;
  if (isOfAll)
    group.push_back(gatherInto(std::span(said)));
  for (size_t i = 0; !isOfAll && i < jobs.size(); ++i) {
    const Collective &own = said[i] = jobs[i].collective;
    backend::Transfer &one = group.emplace_back(backend::Transfer{
        {own.kind, kernels::Number::I8, 0, own.peer, sizeof own}});
    (own.kind == Collective::Send ? one.from : one.to) = addressOf(&said[i]);
  }
  exchange(comm, *comm->checker, group, std::as_writable_bytes(std::span(said)),
           first, target);
  comm->inStep([&] {
    if (isOfAll)
      return requireAgreement(std::span(said).first(comm->size()),
                              backend::findingPrefix);
    for (size_t i = 0; i < jobs.size(); ++i)
      if (const Collective &own = jobs[i].collective;
          said[i].type != own.type || said[i].count != own.count)
        fail(Failure::Communication, backend::findingPrefix,
             "ranks that disagree: rank ", comm->rank(), " is in ",
             own.describe(), ", but rank ", own.peer, " is in ",
             said[i].describe());
  });
}

} // namespace mgpu::comm
