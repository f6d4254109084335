// Device memory that processes share, for the back ends that have it.

#ifndef MGPU_BACKEND_SHARING_H
#define MGPU_BACKEND_SHARING_H

#include "Support/Address.h"

namespace mgpu::backend {

/// A call that fails undoes its steps.
class Sharing {
public:
  virtual ~Sharing() = default;

  /// In both, `bytes` is a multiple of the device's granularity.
  virtual Address allocate(size_t bytes) = 0;
  /// The descriptor stays the caller's. Fails with InvalidArgument if it is not
  /// an export of that size.
  virtual Address import(int descriptor, size_t bytes) = 0;
  /// A new descriptor, closed on exec, that keeps the memory alive.
  virtual int exportDescriptor(Address address) = 0;
  /// No work may be using it.
  virtual void free(Address address) = 0;
};

} // namespace mgpu::backend

#endif
