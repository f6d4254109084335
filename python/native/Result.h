// An array that a call has made, on its way to a framework.

#ifndef MGPU_PYTHON_RESULT_H
#define MGPU_PYTHON_RESULT_H

#include "Framework.h"
#include "Keeper.h"
#include "View.h"

#include <optional>

namespace mgpu::python {

/// A block, or else memory from the C library.
struct Storage {
  Storage() = default;
  Storage(const Storage &) = delete;
  ~Storage();

  keeper::Block block;
  void *onHost = nullptr;
};

struct Result {
  /// An array of that framework, with the same memory.
  nb::object giveTo(const Framework &framework) const;

  /// `__dlpack__`. A stream that is given waits for the result's work.
  nb::capsule share(std::optional<intptr_t> stream, bool isVersioned) const;

  std::shared_ptr<Storage> storage;
  View view;
  dlpack::DataType type;
  dlpack::Device device;
};

} // namespace mgpu::python

#endif
