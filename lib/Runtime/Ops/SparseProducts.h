// Checks sparse products and queues them. Thread safe; the steps of one SpGEMM
// come from one thread at a time.

#ifndef MGPU_RUNTIME_OPS_SPARSEPRODUCTS_H
#define MGPU_RUNTIME_OPS_SPARSEPRODUCTS_H

#include "Runtime/Ops/Matrices.h"
#include "Runtime/Ops/Transfers.h"

namespace mgpu {

/// A product as the C API gives it.
struct ProductCall {
  enum Kind { SpMV, SpMM, SDDMM, SpGEMM, Structured };

  Kind kind;
  int32_t modeA;
  int32_t modeB;
  const void *a;
  const void *b;
  const void *c;
  int32_t computeType;
  void *stream;
};

class SparseProducts {
public:
  enum class Step { Estimate, Compute };

  SparseProducts(Resources &resources, Transfers &transfers, Matrices &matrices)
      : resources(resources), transfers(transfers), matrices(matrices) {}

  void warmUp();
  size_t bufferBytes(const ProductCall &call);
  void multiply(const ProductCall &call, Address buffer);

  void *createSteps();
  void destroySteps(const void *handle);
  size_t takeStep(const void *handle, Step step, const ProductCall &call,
                  Address buffer, int64_t bytes);
  void copyResult(const void *handle, const ProductCall &call);

  void warmUpStructured();
  backend::StructuredPlan::Buffers planStructured(const ProductCall &call,
                                                  int32_t prune);
  void multiplyStructured(const ProductCall &call,
                          const backend::StructuredPlan::Buffers &buffers);

private:
  /// A call whose operands exist and are of the right formats.
  struct Operands {
    backend::Product product() const;
    /// Fails unless the shapes agree. False if the product has nothing to add.
    bool check() const;
    std::string describe() const;

    const ProductCall &call;
    Descriptor &a;
    Descriptor &b;
    Descriptor &c;
    Target target;
  };

  struct Steps {
    /// What the first step was given, which the others must be too.
    struct Given {
      bool operator==(const Given &) const = default;

      Device *device = nullptr;
      backend::Matrix a, b, c;
      int32_t modeA = 0, modeB = 0, computeType = 0;
    };

    std::unique_ptr<backend::SparseSteps> backend;
    Given given;
    bool isEstimated = false;
    /// Of the result, once it is computed.
    std::optional<int64_t> entries;
  };

  template <typename Action>
  auto withOperands(const ProductCall &call, Action action);
  backend::Sparse &sparseOf(Device &device);
  void submit(const Operands &operands, std::span<const Address> buffers,
              absl::FunctionRef<void(backend::Stream)> issue);
  Steps &stepsFor(const void *handle, const Operands &operands, bool mayStart);
  void requirePruned(const Operands &operands, backend::StructuredPlan &plan);

  Resources &resources;
  /// The devices on which the library has started.
  std::atomic<DeviceSet> started = 0;
  Transfers &transfers;
  Matrices &matrices;
  HandleTable<Steps> stepHandles{/*tag=*/7, "SpGEMM descriptors"};
};

} // namespace mgpu

#endif
