// Matrix products and convolutions, by a library.

#ifndef MGPU_BACKEND_DENSE_H
#define MGPU_BACKEND_DENSE_H

#include "Backend/Queues.h"
#include "Kernels/Product.h"
#include "Support/Address.h"

#include <array>
#include <memory>
#include <optional>

namespace mgpu::backend {

/// The most that a plan may ask for.
constexpr size_t workspaceLimit = 16 * mebibyte;

/// How a library will compute one product.
class DensePlan {
public:
  struct Addresses {
    bool operator==(const Addresses &) const = default;

    std::array<Address, kernels::Product::OperandCount> operands;
    Address workspace;
  };

  explicit DensePlan(const kernels::Product &product) : product(product) {}
  DensePlan(const DensePlan &) = delete;
  virtual ~DensePlan() = default;

  /// The work outlives the plan, and can be captured.
  virtual void run(const Addresses &addresses, Stream stream) = 0;

  /// Where its strides are not those that were asked for, the operand must be
  /// copied to memory of its own, which they fill.
  kernels::Product product;
  size_t workspaceBytes = 0;
};

struct DenseNode {
  bool operator==(const DenseNode &) const = default;

  std::shared_ptr<DensePlan> plan;
  DensePlan::Addresses addresses;
};

/// Two dimensions of a tensor, as BLAS takes them.
struct BlasMatrix {
  /// None unless the elements of each column, or of each row, are neighbours.
  static std::optional<BlasMatrix> of(const kernels::Tensor &tensor, int rows,
                                      int columns);

  /// True if those of each row are.
  bool isTransposed;
  int64_t leadingStride;
};

/// Gives a tensor the strides that leave no gaps. The outermost dimension comes
/// first.
void pack(kernels::Tensor &tensor,
          const std::array<int, 5> &order = {0, 1, 2, 3, 4});

} // namespace mgpu::backend

#endif
