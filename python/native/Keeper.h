// Keeps arguments alive until their work is done, and frees the blocks of
// results behind theirs. A thread of its own does so when no further call
// comes.

#ifndef MGPU_PYTHON_KEEPER_H
#define MGPU_PYTHON_KEEPER_H

#include "Dlpack.h"
#include "ExecutionEngine/Hosting.h"
#include "Gil.h"

namespace mgpu::python::keeper {

/// A device block that a result lies in.
struct Block {
  void *memory = nullptr;
  dlpack::Device device;
  /// The stream that made it, a reference to what owns that, and the framework
  /// that took it. The CPU device's work is finished, and has none.
  MgpuStream stream = nullptr;
  PyObject *streamOwner = nullptr;
  const dlpack::Exchange *exchange = nullptr;
};

/// On any thread, with the GIL or without.
void drop(const Block &block);

/// The rest need the GIL. `capsule` may be null.
void hold(nb::handle object, nb::handle capsule, size_t bytes,
          MgpuStream stream, const std::shared_ptr<hosting::Fence> &work);
/// Comes after each call. It waits only while arrays that nothing else refers
/// to take over a gibibyte.
void tidy();
void shutDown();

} // namespace mgpu::python::keeper

#endif
