#include "Runtime/Ops/Comm/MpiReduce.h"

#include "Support/Undo.h"
#include "mgpu/Mpi.h"

namespace mgpu::comm {

static void reduceOnHost(Communicator &comm, const mpi::Comm &ranks,
                         const Collective &collective, const Buffer &to,
                         const Buffer &from, memrefs::Executor &executor,
                         const Target &target) {
  mpi::checkLimit(collective);
  const size_t bytes = collective.pieceBytes();
  // A collective that has timed out cannot be called off.
  auto copies = std::make_unique_for_overwrite<char[]>(2 * bytes);
  const Buffer own(addressOf(copies.get()), to.count, to.type,
                   memrefs::pageable),
      result(own.first + bytes, to.count, to.type, memrefs::pageable);
  from.copyTo(own, executor, target);
  comm.inStep([&] {
    Undo leaveToMpi([&] { std::ignore = copies.release(); });
    mpi::Request request = ranks.start({collective, result.first, own.first});
    comm.patience().poll(collective, [&] { return bool(request.test()); });
  });
  to.copyFrom(result, executor, target);
}

void allReduceAsMpi(Collectives &collectives, Messages &messages,
                    const Call &call, const CommunicatorPointer &comm,
                    const Target &target) {
  const Job job = collectives.read(call, *comm, /*isOfMpi=*/true);
  const auto &[collective, to, from] = job;
  if (!to || !from)
    return;
  const bool isOfBits = collective.reduction >= MGPU_MPI_LAND;
  bool staysOnHost = false;
  if (comm->hosts || isOfBits) {
    const auto ofRanks = messages.assemble(
        *comm, collective, {to->isOnHost() && from->isOnHost()}, target);
    staysOnHost =
        isOfBits ||
        (mpi::canReduce(collective) &&
         std::ranges::all_of(ofRanks, [](Words words) { return words[0]; }));
  }
  if (staysOnHost && comm->hosts && collective.count != 0)
    reduceOnHost(*comm, comm->hosts->control, collective, *to, *from,
                 collectives.executor, target);
  else if (!staysOnHost)
    collectives.run(comm, {&job, 1}, target);
  if (to->isOnHost() || from->isOnHost())
    target.finish();
}

} // namespace mgpu::comm
