// Memory of any kind, with a model of what it holds.

#ifndef MGPU_TEST_STRESS_BUFFER_H
#define MGPU_TEST_STRESS_BUFFER_H

#include "Stress/Calls.h"

#include <memory>

namespace mgpu::test {

/// A vector of bytes would be copied one at a time without optimisation.
using Bytes = std::string;

class Buffer {
public:
  /// While any but the first two exist, no wait is deferred.
  enum Kind { OnDevice, Pageable, Pinned, Registered, Exportable, Managed };

  /// `device` is the thread's. If a kind that takes new memory from the driver
  /// finds none, the buffer is a plain block.
  Buffer(Kind kind, Bytes contents, int device, MgpuStream stream);
  Buffer(const Buffer &) = delete;
  ~Buffer() { release(/*stream=*/nullptr); }

  void release(MgpuStream stream);
  int64_t size() const { return model.size(); }
  bool isOnHost() const {
    return kind == Pageable || kind == Pinned || kind == Registered;
  }

  void upload(MgpuStream stream);
  Bytes download(MgpuStream stream) const;
  /// Fails the run at the first byte that differs from the model's.
  void compare(const char *found) const;

  Kind kind;
  const int device;
  char *data = nullptr;
  /// What it holds once the work queued so far has run.
  Bytes model;

private:
  std::unique_ptr<char[]> own;
};

} // namespace mgpu::test

#endif
