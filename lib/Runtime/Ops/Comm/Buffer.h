// A memref that is sent or received, as a row of elements. It holds a copy of
// the descriptor, and so may outlive its call.

#ifndef MGPU_RUNTIME_OPS_COMM_BUFFER_H
#define MGPU_RUNTIME_OPS_COMM_BUFFER_H

#include "Runtime/Ops/MemRefs/Executor.h"
#include "Runtime/Ops/MemRefs/Operations.h"

namespace mgpu::comm {

class Buffer {
public:
  /// Checks the memref, and finds where it lies.
  Buffer(memrefs::Locator &locator, memrefs::Role role,
         memrefs::Call::Unranked given, kernels::Number type);
  /// Contiguous memory.
  Buffer(Address first, int64_t count, kernels::Number type,
         memrefs::Residence residence);

  bool isOnHost() const { return backend::isOnHost(residence.kind); }
  MemRef memref() const;

  /// Queues copies between its first elements and contiguous memory.
  void copyTo(const Buffer &row, memrefs::Executor &executor,
              const Target &target) const {
    copy(row, /*isWritten=*/false, executor, target);
  }
  void copyFrom(const Buffer &row, memrefs::Executor &executor,
                const Target &target) const {
    copy(row, /*isWritten=*/true, executor, target);
  }

  Address first = 0;
  int64_t count = 1;
  kernels::Number type;
  bool isContiguous = true;
  memrefs::Residence residence;

private:
  void copy(const Buffer &row, bool isWritten, memrefs::Executor &executor,
            const Target &target) const;

  int64_t rank = 1;
  std::array<int64_t, memrefs::maxRank> sizes{}, strides{};
};

} // namespace mgpu::comm

#endif
