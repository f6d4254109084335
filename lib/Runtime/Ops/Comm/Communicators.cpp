#include "Runtime/Ops/Comm/Communicators.h"

#include "Runtime/Core/ErrorReport.h"
#include "Runtime/Ops/Comm/Joining.h"
#include "Runtime/Ops/Reporter.h"

#include <cstdio>
#include <cstring>
#include <utility>

namespace mgpu::comm {

/// So that a rank or a count is not taken for a handle.
static constexpr int64_t firstHandle = int64_t{0x6d63} << 32;

backend::Carrier::Setup Communicators::setupFor(const Communicator &comm,
                                                Device &device) {
  backend::Platform &platform = resources.devices.platform();
  return {platform, device, patience(),
          [this, &platform, breakdown = comm.breakdown](const Error &error) {
            breakdown->note(error.what());
            Lock lock(mutex);
            failures.emplace_back(error.what());
            failureCount = failures.size();
            lock.unlock();
            // The host may be waiting through the driver, which will see no
            // failure.
            if (errorsEndProcess() || platform.isOpenToOthers())
              Reporter::report("communication", error.failure, error.what());
          }};
}

void Communicators::throwUnheard(bool isWait) {
  static thread_local size_t heard = 0;
  Lock lock(mutex);
  if (const size_t next =
          std::exchange(heard, isWait ? failures.size() : heard);
      next != failures.size())
    fail(Failure::Communication, failures[next]);
}

CommunicatorPointer Communicators::find(int64_t handle) {
  if (handle == 0)
    fail(Failure::NullHandle,
         "the communicator is null: it was closed, or never made");
  Lock lock(mutex);
  auto found = all.find(handle);
  if (found == all.end())
    refuse("the communicator ", formatAddress(handle),
           " was destroyed, or is none of mgpu's");
  return found->second;
}

int64_t Communicators::make(Device &device,
                            absl::FunctionRef<void(Communicator &)> connect) {
  resources.queues.current().requireRunning("the making of a communicator");
  backend::explainTermination();
  auto comm = std::make_shared<Communicator>();
  try {
    comm->inStep([&] {
      connect(*comm);
      if (comm->carrier && resources.settings.checks)
        comm->checker = comm->carrier->split(/*color=*/0, comm->rank(),
                                             setupFor(*comm, device));
    });
  } catch (const Error &error) {
    anyFailed = anyFailed || error.failure == Failure::Communication;
    throw;
  }
  // Only now, so that it runs before the libraries' own handlers at the exit.
  std::call_once(first, onFirst);
  if (!comm->carrier)
    return 0;
  Lock lock(mutex);
  all[firstHandle + ++count] = comm;
  return firstHandle + count;
}

void Communicators::connectHosts(Communicator &comm, Device &device,
                                 mpi::Comm given, bool isOwn) {
  // The CPU device's streams call MPI.
  static Resources &owner = resources;
  std::call_once(firstOfMpi, mpi::beforeFinalize, [] {
    attempt([] { owner.direct.finish(allDevices); });
    owner.devices.restoreThread();
  });
  const mpi::Comm control = given.duplicate(patience());
  comm.hosts = {given, control, isOwn, agreeOnSecret(control, patience())};
  std::string whyNot;
  comm.carrier = tryNccl(control, setupFor(comm, device), whyNot);
  if (comm.carrier)
    return;
  comm.carrier = backend::carryByMpi(control.duplicate(patience()),
                                     setupFor(comm, device));
  if (device.nccl() && comm.rank() == 0 && comm.size() > 1 &&
      !hasToldOfFallback.exchange(true))
    std::fprintf(stderr,
                 "mgpu: MPI carries device memory through the host, since %s\n",
                 whyNot.c_str());
}

int64_t Communicators::world() {
  if (worldHandle)
    return worldHandle;
  Lock lock(worldMutex);
  Device &device = resources.devices.current();
  if (!worldHandle)
    worldHandle = make(device, [&](Communicator &comm) {
      connectHosts(comm, device, mpi::Comm::world(patience()), /*isOwn=*/false);
    });
  return worldHandle;
}

int64_t Communicators::fromMpi(const void *address) {
  requireNonNull(address, "the address of the MPI_Comm");
  Device &device = resources.devices.current();
  return make(device, [&](Communicator &comm) {
    connectHosts(comm, device, mpi::Comm::at(address).duplicate(patience()),
                 /*isOwn=*/true);
  });
}

void Communicators::newId(void *id) {
  requireNonNull(id, "the id");
  const backend::NcclId made = makeId(resources.devices.current());
  std::memcpy(id, &made, sizeof made);
}

int64_t Communicators::fromId(const void *id, int rank, int size) {
  requireNonNull(id, "the id");
  if (rank < 0 || rank >= size)
    refuse("there is no rank ", rank, " among ", size);
  backend::NcclId given;
  std::memcpy(&given, id, sizeof given);
  if (given == backend::NcclId{})
    refuse("the id is all zeros; pass round what mgpuCommNewId has written");
  Device &device = resources.devices.current();
  return make(device, [&](Communicator &comm) {
    if (std::optional<mpi::Comm> joined =
            joinByMpi(given, rank, size, patience()))
      connectHosts(comm, device, *joined, /*isOwn=*/true);
    else
      comm.carrier =
          backend::joinNccl(given, rank, size, setupFor(comm, device));
  });
}

int64_t Communicators::fromNccl(void *nccl) {
  requireNonNull(nccl, "the ncclComm_t");
  Device &device = resources.devices.get(
      backend::deviceOfNccl(resources.devices.any(), nccl));
  return make(device, [&](Communicator &comm) {
    comm.carrier = backend::borrowNccl(nccl, setupFor(comm, device));
  });
}

std::vector<Words> Communicators::assemble(const CommunicatorPointer &comm,
                                           const Collective &collective,
                                           Words own, const Target &target) {
  if (comm->hosts)
    return messages.assemble(*comm, collective, own, target);
  return collectives.gather(comm, own, collective, target);
}

int64_t Communicators::splitAssembled(Communicator &parent, int color,
                                      int key) {
  Device &device = parent.device();
  return parent.inStep([&] {
    return make(device, [&](Communicator &comm) {
      if (!parent.hosts) {
        Lock lock(parent.carrierMutex);
        comm.carrier =
            parent.carrier->split(color, key, setupFor(comm, device));
      } else if (std::optional<mpi::Comm> part =
                     parent.hosts->control.split(color, key)) {
        connectHosts(comm, device, *part, /*isOwn=*/true);
      }
    });
  });
}

int64_t Communicators::split(int64_t handle, int color, int key) {
  const CommunicatorPointer parent = find(handle);
  const Target target = collectives.targetFor(*parent, /*stream=*/nullptr);
  target.stream.requireRunning("a split");
  const Job job{{Collective::Split}};
  collectives.compareRanks(parent, {&job, 1}, target);
  assemble(parent, job.collective, {}, target);
  return splitAssembled(*parent, color, key);
}

int64_t Communicators::splitOnce(int64_t handle, int color, int key,
                                 int64_t name, void *stream) {
  const CommunicatorPointer parent = find(handle);
  std::vector<int64_t> identity = {name};
  auto meet = [&] {
    const Target target = collectives.targetFor(*parent, stream);
    target.stream.requireRunning("a split");
    return assemble(parent, {Collective::Split}, {color, key}, target);
  };
  if (name == 0)
    for (Words words : meet())
      identity.insert(identity.end(), words.begin(), words.end());
  Lock lock(parent->carrierMutex);
  if (auto known = parent->splits.find(identity); known != parent->splits.end())
    return known->second;
  lock.unlock();
  if (name != 0)
    meet();
  const int64_t made = splitAssembled(*parent, color, key);
  lock.lock();
  return parent->splits[identity] = made;
}

void Communicators::destroy(int64_t handle) {
  if (handle == 0)
    return;
  if (handle == worldHandle)
    refuse("the world's communicator lasts until the exit");
  const CommunicatorPointer comm = find(handle);
  resources.queues.current().requireRunning("the end of a communicator");
  resources.queues.current().finish(bitOf(comm->device()));
  Lock splitsLock(comm->carrierMutex);
  const auto splits = comm->splits;
  splitsLock.unlock();
  for (const auto &[identity, part] : splits)
    attempt([&] { destroy(part); });
  Lock lock(mutex);
  anyFailed = anyFailed || comm->breakdown->happened;
  all.erase(handle);
}

void Communicators::finalize() {
  Lock lock(mutex);
  std::map<int64_t, CommunicatorPointer> ending = all;
  lock.unlock();
  for (const auto &[handle, comm] : ending) {
    resources.queues.current().finish(bitOf(comm->device()));
    anyFailed = anyFailed || comm->breakdown->happened;
  }
  // The others are out of step, and MPI's end would wait for them.
  if (anyFailed)
    return reportFailure(/*isWait=*/true);
  if (worldHandle && mpi::isOurs() && ending.at(worldHandle)->hosts)
    assemble(ending.at(worldHandle), {Collective::Finalize}, {},
             resources.target(/*stream=*/nullptr));
  if (mpi::isRunning())
    messages.requireAllReceived();
  worldHandle = 0;
  lock.lock();
  all.clear();
  lock.unlock();
  // In the order of their making, which is the same on all ranks.
  for (auto &[handle, comm] : ending)
    comm.reset();
  if (mpi::isOurs())
    mpi::finalize(patience());
}

} // namespace mgpu::comm
