// Makes communicators, and keeps them by their handles. Thread safe.

#ifndef MGPU_RUNTIME_OPS_COMM_COMMUNICATORS_H
#define MGPU_RUNTIME_OPS_COMM_COMMUNICATORS_H

#include "Runtime/Ops/Comm/Messages.h"

namespace mgpu::comm {

class Communicators {
public:
  Communicators(Resources &resources, Collectives &collectives,
                Messages &messages)
      : resources(resources), collectives(collectives), messages(messages) {}

  int64_t world();
  /// For a host whose job is not MPI's.
  void setWorld(int64_t handle) { worldHandle = handle; }
  int64_t fromMpi(const void *address);
  void newId(void *id);
  int64_t fromId(const void *id, int rank, int size);
  int64_t fromNccl(void *nccl);
  int64_t split(int64_t handle, int color, int key);
  /// As mgpuMpiSplit.
  int64_t splitOnce(int64_t handle, int color, int key, int64_t name,
                    void *stream);
  void destroy(int64_t handle);
  /// As mgpuMpiFinalize.
  void finalize();

  CommunicatorPointer find(int64_t handle);

  /// Gives every rank's words, once all are in that collective.
  std::vector<Words> assemble(const CommunicatorPointer &comm,
                              const Collective &collective, Words own,
                              const Target &target);

  /// Fails if queued work has, until one of the thread's waits has said so.
  void reportFailure(bool isWait) {
    if (failureCount != 0)
      throwUnheard(isWait);
  }

  /// Called when the first is made, to arrange for the end of all.
  std::function<void()> onFirst;

private:
  backend::Patience patience() const {
    return {resources.settings.commSeconds};
  }
  backend::Carrier::Setup setupFor(const Communicator &comm, Device &device);
  int64_t make(Device &device, absl::FunctionRef<void(Communicator &)> connect);
  void connectHosts(Communicator &comm, Device &device, mpi::Comm given,
                    bool isOwn);
  int64_t splitAssembled(Communicator &parent, int color, int key);
  void throwUnheard(bool isWait);

  Resources &resources;
  Collectives &collectives;
  Messages &messages;

  /// Held while the world is made.
  Mutex worldMutex;
  std::atomic<int64_t> worldHandle = 0;
  std::atomic<bool> hasToldOfFallback = false, anyFailed = false;
  std::atomic<size_t> failureCount = 0;
  std::once_flag first, firstOfMpi;
  Mutex mutex;
  std::map<int64_t, CommunicatorPointer> all ABSL_GUARDED_BY(mutex);
  int64_t count ABSL_GUARDED_BY(mutex) = 0;
  std::vector<std::string> failures ABSL_GUARDED_BY(mutex);
};

} // namespace mgpu::comm

#endif
