// MPI, with the ABI of Open MPI or of MPICH, loaded on first use. It is as
// thread safe as the library was started.

#ifndef MGPU_BACKEND_COMM_MPI_H
#define MGPU_BACKEND_COMM_MPI_H

#include "Backend/Comm/Patience.h"

#include <array>
#include <optional>
#include <span>

namespace mgpu::backend::mpi {

/// Open MPI's handles are pointers, and MPICH's are ints. A register passes
/// either, and on a little-endian host so does a word that starts as 0.
using Handle = uintptr_t;

class Request {
public:
  struct Status {
    int source;
    size_t bytes;
  };

  bool isOpen() const { return handle != 0; }
  /// Closes it if it has completed.
  std::optional<Status> test();
  /// For a receive. Its buffer may be written even so, if it has been matched.
  void cancel();

  Handle handle = 0;
};

/// A failure of the library's is Failure::Communication. No function blocks,
/// except those that take a Patience and `send`.
class Comm {
public:
  /// Stands for any source or tag.
  static constexpr int any = -1;

  /// Starts MPI unless somebody has.
  static Comm world(const Patience &patience);
  /// Takes the address of an MPI_Comm.
  static Comm at(const void *address);

  int rank() const;
  int size() const;

  Comm duplicate(const Patience &patience) const;
  /// All ranks are known to have arrived. None for a negative color.
  std::optional<Comm> split(int color, int key) const;
  /// Only the members call this, and they are known to have arrived.
  Comm subset(std::span<const int> members, int tag) const;
  void free();

  /// The transfer's addresses are the host's, and differ.
  Request start(const Transfer &transfer, int tag = 0) const;
  /// Completes only once it is matched.
  Request startSynchronousSend(const Transfer &transfer, int tag) const;
  /// For a few bytes, which MPI sets aside.
  void send(const void *data, size_t size, int peer, int tag) const;
  /// Gives the source of a message that has arrived, having received it.
  std::optional<int> tryReceive(void *data, size_t size, int tag) const;

  Handle handle = 0;
};

/// Whether it gives what mgpuMemRefReduce would.
bool canReduce(const Collective &collective);
/// Fails if a piece has too many elements.
void checkLimit(const Collective &collective);

/// True between MPI's start and its end, whoever calls those.
bool isRunning();
/// Whether several threads may call it at once.
bool servesThreads();
/// True if mgpu has started it, and should end it.
bool isOurs();
void finalize(const Patience &patience);
/// Has any MPI_Finalize call this first. No operation starts afterwards.
void beforeFinalize(void (*drain)());
/// Among all the processes of the job. It does not start MPI.
int worldRank();

} // namespace mgpu::backend::mpi

#endif
