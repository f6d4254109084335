// A library of arrays, from python/mgpu/_frameworks.py. All needs the GIL.

#ifndef MGPU_PYTHON_FRAMEWORK_H
#define MGPU_PYTHON_FRAMEWORK_H

#include "Dlpack.h"
#include "Gil.h"

namespace mgpu::python {

struct Framework {
  /// Null if the object has no DLPack interface.
  static const Framework *of(nb::handle array);
  /// For a call with no arrays.
  static const Framework &numPy();

  bool operator==(const Framework &other) const {
    return source.is(other.source);
  }

  nb::object source;
  /// PyTorch's way round Python; null for the others.
  const dlpack::Exchange *exchange = nullptr;
  /// Whether it has a current stream that orders its later work.
  bool hasStreams = false;
  /// Unless it is null, it takes a tuple of arrays that were written.
  nb::object noteWrite;
};

} // namespace mgpu::python

#endif
