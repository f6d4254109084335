// MPI works on copies in host memory, since it need not know the device, and
// since a collective that has timed out cannot be called off.

#include "Backend/Comm/Carrier.h"
#include "Support/Mutex.h"
#include "Support/Undo.h"

#include <cstring>
#include <utility>

namespace mgpu::backend {
namespace {

class MpiCarrier final : public Carrier {
public:
  MpiCarrier(mpi::Comm comm, Setup given)
      : Carrier(std::move(given)), comm(comm) {
    rank = comm.rank();
    size = comm.size();
    if (tasks)
      latest = setup.device.queues().createEvent();
  }
  ~MpiCarrier() override {
    if (latest)
      cleanUp([&] { setup.device.queues().destroy(latest); });
    if (!hasFailed)
      attempt([&] { comm.free(); });
  }

  bool canReduce(const Collective &collective) const override {
    return mpi::canReduce(collective);
  }

  bool blocks() const override { return !tasks; }

  void checkLimits(const Collective &collective) const override {
    mpi::checkLimit(collective);
  }

  void run(std::span<const Transfer> transfers, const Collective &named,
           Stream stream) override {
    if (tasks)
      return queue(transfers, named, stream);
    exchange(transfers, named,
             [&](Copy copy) { setup.device.memory().copy(copy, stream); });
  }

  void orderBehindLatest(Stream stream) override {
    setup.device.queues().wait(stream, latest);
  }
  void noteLatest(Stream stream) override {
    setup.device.queues().record(latest, stream);
  }

  std::unique_ptr<Carrier> split(int color, int key, Setup given) override {
    std::optional<mpi::Comm> part = comm.split(color, key);
    return part ? carryByMpi(*part, std::move(given)) : nullptr;
  }

private:
  Range sourceOf(const Transfer &one) const {
    return {one.from,
            one.from ? one.from + one.piecesRead(size) * one.pieceBytes() : 0};
  }
  Range destinationOf(const Transfer &one) const {
    return {one.to,
            one.to ? one.to + one.piecesWritten(size) * one.pieceBytes() : 0};
  }

  void queue(std::span<const Transfer> transfers, const Collective &named,
             Stream stream) {
    HostTasks::Task task{.name = named.name(),
                         .computes = transfers[0].reduces()};
    for (const Transfer &one : transfers) {
      task.reads.push_back(sourceOf(one));
      task.writes.push_back(destinationOf(one));
    }
    task.run = [this, named,
                all = std::vector(transfers.begin(), transfers.end())] {
      auto onHost = [&](Address address) {
        return pointerTo(setup.platform.hostAddress(address));
      };
      try {
        if (!hasFailed)
          exchange(all, named, [&](Copy copy) {
            std::memcpy(onHost(copy.destination), onHost(copy.source),
                        copy.bytes);
          });
      } catch (const Error &error) {
        setup.onFailure(error);
      }
    };
    // A graph keeps the order of its capture.
    const bool isCapturing = setup.device.queues().isCapturing(stream);
    if (!isCapturing)
      orderBehindLatest(stream);
    tasks->submit(std::move(task), stream);
    if (!isCapturing)
      noteLatest(stream);
  }

  void exchange(std::span<const Transfer> transfers, const Collective &named,
                absl::FunctionRef<void(Copy)> copy) {
    Lock lock(mutex);
    size_t bytes = 0;
    for (const Transfer &one : transfers)
      bytes += roundUp(sourceOf(one).size(), 8) +
               roundUp(destinationOf(one).size(), 8);
    auto buffer = std::make_unique_for_overwrite<char[]>(bytes);
    Address next = addressOf(buffer.get());
    auto place = [&](Range range) {
      return range.empty()
                 ? 0
                 : std::exchange(next, next + roundUp(range.size(), 8));
    };
    std::vector<Transfer> staged(transfers.begin(), transfers.end());
    for (Transfer &one : staged) {
      const Range source = sourceOf(one);
      one.to = place(destinationOf(one));
      one.from = place(source);
      if (one.from)
        copy({one.from, source.begin, source.size(), MemoryKind::Pageable,
              MemoryKind::Device});
    }
    {
      Undo leaveToMpi([&] {
        hasFailed = true;
        std::ignore = buffer.release();
      });
      complete(staged, named);
    }
    for (size_t i = 0; i < staged.size(); ++i)
      if (const Range to = destinationOf(transfers[i]); !to.empty())
        copy({to.begin, staged[i].to, to.size(), MemoryKind::Device,
              MemoryKind::Pageable});
  }

  void complete(std::span<const Transfer> staged,
                const Collective &named) const {
    std::vector<mpi::Request> requests;
    for (const Transfer &one : staged)
      requests.push_back(comm.start(one));
    for (size_t i = 0; i < staged.size(); ++i) {
      const Collective &awaited = staged.size() == 1 ? named : staged[i];
      std::optional<mpi::Request::Status> status;
      setup.patience.poll(awaited, [&] {
        return bool(status = withContext([&] { return requests[i].test(); },
                                         [&] { return awaited.describe(); }));
      });
      if (status && staged[i].kind == Collective::Receive &&
          status->bytes != staged[i].pieceBytes())
        fail(Failure::Communication, awaited.describe(), " got only ",
             formatBytes(status->bytes));
    }
  }

  mpi::Comm comm;
  /// Null if the caller's thread does the work.
  HostTasks *const tasks =
      mpi::servesThreads() ? setup.device.hostTasks() : nullptr;
  /// Behind the last task.
  Event latest = nullptr;
  /// A graph's task may meet another's.
  Mutex mutex;
  std::atomic<bool> hasFailed = false;
};

} // namespace

std::unique_ptr<Carrier> carryByMpi(mpi::Comm comm, Carrier::Setup setup) {
  return std::make_unique<MpiCarrier>(comm, std::move(setup));
}

} // namespace mgpu::backend
