// Queues collectives, sends and receives on memrefs. A carrier takes only
// contiguous device memory, so all else goes through scratch. Thread safe.

#ifndef MGPU_RUNTIME_OPS_COMM_COLLECTIVES_H
#define MGPU_RUNTIME_OPS_COMM_COLLECTIVES_H

#include "Runtime/Ops/Comm/Buffer.h"
#include "Runtime/Ops/Comm/Communicator.h"

namespace mgpu::comm {

/// As the C API gives it.
struct Call {
  Collective::Kind kind;
  memrefs::Call::Unranked destination, source;
  int32_t type, reduction, peer;
};

/// A checked call. A side that the rank lacks is none. A receive may take fewer
/// elements than its buffer has.
struct Job {
  Collective collective;
  std::optional<Buffer> to, from;
};

/// What a rank tells all the others.
using Words = std::array<int64_t, 2>;

class Collectives {
public:
  Collectives(Resources &resources, Transfers &transfers,
              memrefs::Executor &executor)
      : executor(executor), resources(resources), transfers(transfers) {}

  /// It does not check the peer. The flag allows an MgpuMpiReduction.
  Job read(const Call &call, const Communicator &comm, bool isOfMpi = false);

  /// In a group, a send or a receive is only noted.
  void perform(const Call &call, const CommunicatorPointer &comm, void *stream);
  static void beginGroup();
  void endGroup(void *stream);
  /// Ends the thread's group, if it has one, and runs none of it.
  static void dropGroup();
  /// Dooms the thread's group, if it has one.
  static void noteRefusal();

  /// One job, or sends and receives that run at the same time. Nothing is
  /// retried once a carrier has been called.
  void run(const CommunicatorPointer &comm, std::span<const Job> jobs,
           const Target &target);
  /// Gives every rank's words, through the carrier. The host waits for that.
  std::vector<Words> gather(const CommunicatorPointer &comm, Words own,
                            const Collective &named, const Target &target);

  /// With MGPU_CHECK and outside a capture, fails unless the other ranks agree.
  void compareRanks(const CommunicatorPointer &comm, std::span<const Job> jobs,
                    const Target &target);

  Target targetFor(const Communicator &comm, void *stream);

  memrefs::Executor &executor;

private:
  void submit(const CommunicatorPointer &comm, backend::Carrier &carrier,
              std::span<const backend::Transfer> group, const Collective &named,
              const Target &target);
  void reduceByKernels(const CommunicatorPointer &comm, const Job &job,
                       const Target &target);
  /// Runs transfers whose addresses lie in those bytes of the host, and waits.
  void exchange(const CommunicatorPointer &comm, backend::Carrier &carrier,
                std::vector<backend::Transfer> group,
                std::span<std::byte> bytes, const Collective &named,
                const Target &target);

  Resources &resources;
  Transfers &transfers;
};

} // namespace mgpu::comm

#endif
