// The type of an argument or a result, from python/mgpu/_signature.py.

#ifndef MGPU_PYTHON_PARAMETER_H
#define MGPU_PYTHON_PARAMETER_H

#include "Dlpack.h"
#include "Gil.h"
#include "View.h"

#include <optional>
#include <string>
#include <vector>

namespace mgpu::python {

struct Parameter {
  explicit Parameter(nb::handle source);

  /// These raise mgpu.ArgumentError.
  [[noreturn]] void refuse(const std::string &why) const;
  View check(const dlpack::Tensor &array) const;
  void encode(nb::handle number, int64_t *words) const;

  int rank() const { return shape ? int(shape->size()) : 0; }
  /// The view with the strides that the type demands.
  View constrain(const View &view) const;
  /// A view of that shape for a copy, and the bytes to allocate for it. Its
  /// data is an offset into those.
  std::pair<View, size_t> layOut(const View &view) const;

  /// Sizes and strides that are none may be any.
  using Numbers = std::vector<std::optional<int64_t>>;

  nb::object source;
  dlpack::DataType type;
  int64_t elementBytes, offset, alignment;
  size_t wordCount;
  /// A scalar has no shape, and a dense array no strides.
  std::optional<Numbers> shape, strides;
  /// An integer's range, as far as an int64_t goes.
  int64_t lowest, highest;
  bool isSignless, isMemRef, isWritten, escapes, isOnHost, isOnDevice;
};

} // namespace mgpu::python

#endif
