// Strided host memory, seen as one sequence of bytes that can be packed and
// unpacked in pieces, from any thread.

#ifndef MGPU_RUNTIME_MEMORY_HOSTVIEW_H
#define MGPU_RUNTIME_MEMORY_HOSTVIEW_H

#include "Support/Address.h"

#include <absl/container/inlined_vector.h>
#include <vector>

namespace mgpu {

class HostView {
public:
  HostView(Address first, size_t runBytes) : first(first), runBytes(runBytes) {}

  /// Repeats all that the view holds so far, `stride` bytes apart.
  void repeat(size_t count, int64_t stride);
  /// The same at each of these offsets. Nothing can be added after it.
  void repeatAt(std::vector<int64_t> offsets) { rows = std::move(offsets); }

  size_t bytes() const;
  bool isContiguous() const { return repeats.empty() && rows.empty(); }

  /// Each moves the `size` bytes at `offset` in the sequence.
  void pack(void *dense, size_t offset, size_t size) const;
  void unpack(const void *dense, size_t offset, size_t size) const;

  Address first;

private:
  struct Repeat {
    size_t count;
    int64_t stride;
  };

  template <bool IsPacking>
  void move(Address dense, size_t offset, size_t size) const;

  size_t runBytes;
  absl::InlinedVector<Repeat, 4> repeats;
  std::vector<int64_t> rows;
};

} // namespace mgpu

#endif
