// Runs matrix products and convolutions: by the device's library, or else by a
// kernel of the runtime's own. Thread safe.

#ifndef MGPU_RUNTIME_OPS_DENSE_PRODUCTS_H
#define MGPU_RUNTIME_OPS_DENSE_PRODUCTS_H

#include "Runtime/Ops/Dense/Shapes.h"

#include <list>

namespace mgpu::dense {

class Products {
public:
  Products(Resources &resources, Transfers &transfers)
      : resources(resources), transfers(transfers) {}

  void multiply(const Call &call);

private:
  using Addresses = std::array<Address, Product::OperandCount>;
  using Plan = std::shared_ptr<backend::DensePlan>;
  struct Key {
    bool operator==(const Key &) const = default;

    Product product;
    size_t alignment;
    Device *device;
  };

  Target locate(const Shapes &shapes, memrefs::Locator &locator, void *stream);
  /// Null if no library has one.
  Plan planFor(const Key &key);
  void run(const Plan &plan, const Shapes &shapes, const Addresses &given,
           const Target &target);

  Resources &resources;
  Transfers &transfers;
  /// For matrix products, and for convolutions.
  std::array<std::atomic<bool>, 2> hasToldOfFallback{};
  SpinLock mutex;
  /// The most recently used first.
  std::list<std::pair<Key, Plan>> plans ABSL_GUARDED_BY(mutex);
};

/// A failure is left for the first product to report.
void warmUp(Devices &devices, bool hasConvolutions);

} // namespace mgpu::dense

#endif
