// One communicator: what carries its data, and how its ranks' hosts talk.

#ifndef MGPU_RUNTIME_OPS_COMM_COMMUNICATOR_H
#define MGPU_RUNTIME_OPS_COMM_COMMUNICATOR_H

#include "Backend/Comm/Carrier.h"
#include "Runtime/Order/Operation.h"
#include "Runtime/Order/Stream.h"

#include <map>

namespace mgpu::comm {

using backend::Collective;
namespace mpi = backend::mpi;

/// The first failure of a communicator, after which its ranks are out of step.
/// Thread safe.
class Breakdown {
public:
  void note(const std::string &why) {
    Lock lock(mutex);
    cause = happened ? cause : why;
    happened = true;
  }
  void throwIfHappened() {
    if (!happened)
      return;
    Lock lock(mutex);
    fail(Failure::Communication, "the communicator has failed: ", cause);
  }

  std::atomic<bool> happened = false;

private:
  Mutex mutex;
  std::string cause ABSL_GUARDED_BY(mutex);
};

struct Communicator final : GraphOwner {
  ~Communicator() override {
    if (!hosts || breakdown->happened)
      return;
    attempt([&] { hosts->control.free(); });
    if (hosts->ownsMessages)
      attempt([&] { hosts->messages.free(); });
  }

  void beforeLaunch(Stream &stream) override {
    breakdown->throwIfHappened();
    carrier->orderBehindLatest(stream.handle);
  }
  void afterLaunch(Stream &stream) override {
    carrier->noteLatest(stream.handle);
  }

  backend::Device &device() const { return carrier->setup.device; }
  const backend::Patience &patience() const { return carrier->setup.patience; }
  int rank() const { return carrier->rank; }
  int size() const { return carrier->size; }

  /// Runs a step with the other ranks.
  template <typename Step>
  decltype(auto) inStep(Step step) {
    breakdown->throwIfHappened();
    try {
      return step();
    } catch (const Error &error) {
      if (error.failure == Failure::Communication)
        breakdown->note(error.what());
      throw;
    }
  }

  const std::shared_ptr<Breakdown> breakdown = std::make_shared<Breakdown>();
  /// Held to use a carrier.
  Mutex carrierMutex;
  std::unique_ptr<backend::Carrier> carrier;
  /// With MGPU_CHECK, a second one, on which the ranks say what they will do.
  std::unique_ptr<backend::Carrier> checker;

  struct Hosts {
    /// For the program's tags, and for mgpu's own use.
    mpi::Comm messages, control;
    bool ownsMessages;
    /// The same on all ranks, and in no message of the program's.
    std::array<uint64_t, 2> secret;
  };
  /// None unless it has come from MPI.
  std::optional<Hosts> hosts;

  /// Those of mgpuMpiSplit, by all the colors and keys, or by name.
  std::map<std::vector<int64_t>, int64_t> splits ABSL_GUARDED_BY(carrierMutex);
};

using CommunicatorPointer = std::shared_ptr<Communicator>;

/// Fails unless all the ranks, whose collectives these are, do the same.
void requireAgreement(std::span<const Collective> ofRanks,
                      std::string_view prefix);

} // namespace mgpu::comm

#endif
