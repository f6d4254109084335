// One communicator of the library that moves a device's data between processes.
// One thread at a time may use it.

#ifndef MGPU_BACKEND_COMM_CARRIER_H
#define MGPU_BACKEND_COMM_CARRIER_H

#include "Backend/Backend.h"
#include "Backend/Comm/Mpi.h"

namespace mgpu::backend {

class Carrier {
public:
  struct Setup {
    Platform &platform;
    Device &device;
    Patience patience;
    /// Called on any thread, if queued work fails. What follows that on
    /// its stream runs only afterwards.
    std::function<void(const Error &)> onFailure;
  };

  explicit Carrier(Setup setup) : setup(std::move(setup)) {}
  Carrier(const Carrier &) = delete;
  virtual ~Carrier() = default;

  /// Whether it gives what mgpuMemRefReduce would.
  virtual bool canReduce(const Collective &collective) const = 0;
  /// True if `run` makes the host wait.
  virtual bool blocks() const { return false; }
  /// Fails if it cannot take one that large.
  virtual void checkLimits(const Collective &) const {}
  /// One transfer, or sends and receives that run at the same time. They follow
  /// its earlier ones, on any stream. Messages call them `named`. The carrier
  /// must outlive the work, and any graph of it.
  virtual void run(std::span<const Transfer> transfers, const Collective &named,
                   Stream stream) = 0;
  /// For a library that does not itself keep a graph's launch in that order.
  /// These two are thread safe.
  virtual void orderBehindLatest(Stream) {}
  virtual void noteLatest(Stream) {}
  /// As mgpuCommSplit. All ranks are known to have arrived, with no work
  /// queued.
  virtual std::unique_ptr<Carrier> split(int color, int key, Setup setup) = 0;

  const Setup setup;
  int rank = 0, size = 0;
};

using NcclId = std::array<char, 128>;

/// These fail with Unavailable if the device has no such library.
NcclId newNcclId(Device &device);
void loadNccl(Device &device);
std::unique_ptr<Carrier> joinNccl(const NcclId &id, int rank, int size,
                                  Carrier::Setup setup);
int deviceOfNccl(Device &any, void *comm);
std::unique_ptr<Carrier> borrowNccl(void *comm, Carrier::Setup setup);

/// Takes the communicator over.
std::unique_ptr<Carrier> carryByMpi(mpi::Comm comm, Carrier::Setup setup);

} // namespace mgpu::backend

#endif
