// Sparse products, for the back ends that have them. The runtime has checked
// that the shapes agree, and passes no product that has nothing to add.

#ifndef MGPU_BACKEND_SPARSE_H
#define MGPU_BACKEND_SPARSE_H

#include "Backend/Matrix.h"
#include "Backend/Queues.h"

#include <array>

namespace mgpu::backend {

/// c += a b. The formats say which kind of product it is.
struct Product {
  const Operand &sparseOperand() const { return c.isSparse() ? c : a; }

  const Operand &a;
  const Operand &b;
  const Operand &c;
  Mode modeA;
  Mode modeB;
  ValueType computeType;
};

/// A product of two sparse matrices, between its steps. Not thread safe.
class SparseSteps {
public:
  virtual ~SparseSteps() = default;

  /// Each gives the size of its buffer, and does nothing else given none. They
  /// may wait for the stream.
  virtual size_t estimate(Range buffer, Stream stream) = 0;
  virtual size_t compute(Range buffer, Stream stream) = 0;
  /// Of the result, once it is computed.
  virtual int64_t entries() = 0;
  /// Overwrites the arrays of `c`.
  virtual void copy(const Matrix &c, Stream stream) = 0;
};

class Sparse {
public:
  virtual ~Sparse() = default;

  /// Does now what the first product would have to.
  virtual void warmUp() = 0;
  /// For a product in which one matrix is sparse.
  virtual size_t bufferBytes(const Product &product) = 0;
  virtual void multiply(const Product &product, Address buffer,
                        Stream stream) = 0;
  /// For three CSR matrices, which need not outlive the call.
  virtual std::unique_ptr<SparseSteps> start(const Product &product) = 0;
};

/// A product with a 2:4 matrix, for any arrays of the shapes that were planned.
/// Not thread safe.
class StructuredPlan {
public:
  /// For the workspace, the compressed matrix, and compressing it.
  using Buffers = std::array<size_t, 3>;

  virtual ~StructuredPlan() = default;

  virtual Buffers bufferBytes() = 0;
  virtual void prune(Address a, Stream stream) = 0;
  /// Makes the int32_t at `verdict` nonzero unless the matrix is 2:4.
  virtual void check(Address a, Address verdict, Stream stream) = 0;
  virtual void multiply(Address a, Address b, Address c, const Buffers &buffers,
                        Stream stream) = 0;
};

class StructuredSparse {
public:
  virtual ~StructuredSparse() = default;

  virtual void warmUp() = 0;
  virtual std::unique_ptr<StructuredPlan> plan(const Product &product) = 0;
};

} // namespace mgpu::backend

#endif
