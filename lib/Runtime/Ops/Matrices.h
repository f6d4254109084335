// The descriptors of sparse products. Thread safe, as long as none is changed
// or destroyed while another thread uses it.

#ifndef MGPU_RUNTIME_OPS_MATRICES_H
#define MGPU_RUNTIME_OPS_MATRICES_H

#include "Runtime/Core/HandleTable.h"
#include "Runtime/Memory/Allocator.h"

namespace mgpu {

/// Fails if `handle` is not in the table.
template <typename Object>
Object &lookUp(const HandleTable<Object> &table, const void *handle,
               const char *what) {
  requireNonNull(handle, what);
  Object *found = table.find(handle);
  if (!found)
    refuse(what, " (", handle,
           ") was destroyed, or is not a descriptor of that kind");
  return *found;
}

/// The caller's storage for a 2:4 product's descriptor holds only its handle.
inline void storeHandle(void *storage, const void *handle) {
  std::memcpy(storage, &handle, sizeof handle);
}

inline const void *handleIn(const void *storage) {
  const void *handle = nullptr;
  if (storage)
    std::memcpy(&handle, storage, sizeof handle);
  return handle;
}

/// What mgpuCuSparseLtSpMMBufferSize leaves for mgpuCuSparseLtSpMM.
struct PlannedProduct {
  Device *device = nullptr;
  /// With no arrays.
  backend::Matrix b;
  backend::Matrix c;
  /// Null if the product has nothing to add.
  std::unique_ptr<backend::StructuredPlan> plan;
};

struct Descriptor : backend::Operand {
  using Operand::Operand;

  /// The device of its values, if mgpu allocated them.
  std::optional<int> device;

  /// False for a result whose entries have been counted, but given no place.
  bool hasArrays = true;
  Mutex planMutex;
  PlannedProduct planned ABSL_GUARDED_BY(planMutex);
};

class Matrices {
public:
  explicit Matrices(Allocator &allocator) : allocator(allocator) {}

  void *create(const backend::Matrix &matrix);
  /// Null is ignored.
  void destroy(const void *handle);
  Descriptor &get(const void *handle, const char *what) const {
    return lookUp(handles, handle, what);
  }
  void setCsrArrays(const void *handle, Address positions, Address indices,
                    Address values);

private:
  void assign(Descriptor &descriptor, const backend::Matrix &matrix);

  Allocator &allocator;
  HandleTable<Descriptor> handles{/*tag=*/5, "sparse descriptors"};
};

} // namespace mgpu

#endif
