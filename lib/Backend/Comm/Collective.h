// What a rank is doing, in terms that the ranks can compare and a message can
// name.

#ifndef MGPU_BACKEND_COMM_COLLECTIVE_H
#define MGPU_BACKEND_COMM_COLLECTIVE_H

#include "Kernels/Arguments.h"
#include "Support/Address.h"

#include <string>

namespace mgpu::backend {

struct Collective {
  /// No carrier runs those after Receive.
  enum Kind : int32_t {
    AllReduce,
    ReduceScatter,
    AllGather,
    AllToAll,
    Broadcast,
    Send,
    Receive,
    Barrier,
    Split,
    Create,
    Finalize,
  };

  bool operator==(const Collective &) const = default;

  bool reduces() const { return kind <= ReduceScatter; }
  bool hasPeer() const { return kind >= Broadcast && kind <= Receive; }
  /// Neither NCCL nor MPI follows mgpuMemRefReduce where one is NaN or -0.
  bool comparesFloats() const {
    return type > kernels::Number::I64 &&
           reduction > int32_t(kernels::Reduction::Multiply);
  }
  size_t pieceBytes() const { return count * bytesOf(type); }
  /// How many pieces the source has, and the destination, among that many
  /// ranks.
  int64_t piecesRead(int size) const {
    return kind == ReduceScatter || kind == AllToAll ? size : 1;
  }
  int64_t piecesWritten(int size) const {
    return kind == AllGather || kind == AllToAll ? size : 1;
  }

  /// "an all-reduce". The text is static.
  const char *name() const;
  /// "an all-reduce (add) of 1024 f32".
  std::string describe() const;

  Kind kind = Barrier;
  kernels::Number type{};
  /// An MgpuReduction or an MgpuMpiReduction.
  int32_t reduction = 0;
  /// Or the root. Negative for any.
  int32_t peer = 0;
  /// Of the elements in one piece.
  int64_t count = 0;
};

/// A collective on contiguous memory of the device. An address is 0 if the rank
/// has no such side. Only an all-reduce may have the same for both.
struct Transfer : Collective {
  Address to = 0, from = 0;
};

} // namespace mgpu::backend

#endif
