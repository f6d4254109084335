// Matrix products by cuBLASLt, which is loaded on first use.

#include "Backend/Cuda/Device.h"
#include "Backend/Libraries.h"
#include "Support/Mutex.h"

#if __has_include(<cublasLt.h>)
#include <cublasLt.h>

#include <algorithm>
#include <map>
#include <numeric>

#define MGPU_CUBLAS_CALL(function, ...)                                        \
  library.check(library.function(__VA_ARGS__), #function)

namespace mgpu::backend::cuda {
namespace {

using kernels::Number;
using DenseProduct = kernels::Product;

struct CublasLt {
  explicit CublasLt(int driverVersion)
      : library(libraries::loadForDriver(driverVersion, libraries::cublasLt12,
                                         libraries::cublasLt13)) {}

  void check(cublasStatus_t status, const char *function) const {
    if (status != CUBLAS_STATUS_SUCCESS)
      fail(status == CUBLAS_STATUS_ALLOC_FAILED       ? Failure::OutOfMemory
           : status == CUBLAS_STATUS_EXECUTION_FAILED ? Failure::Driver
                                                      : Failure::Unavailable,
           function, " failed: ", cublasLtGetStatusString(status));
  }

  /// Never destroyed, which would wait for the device.
  cublasLtHandle_t handleOf(const Context &context) {
    context.enter();
    Lock lock(mutex);
    cublasLtHandle_t &handle = handles[&context];
    if (!handle)
      check(cublasLtCreate(&handle), "cublasLtCreate");
    return handle;
  }

  SharedLibrary library;
  // NOLINTBEGIN(readability-identifier-naming): the library names them.
  MGPU_LIBRARY_FUNCTION(cublasLtCreate);
  MGPU_LIBRARY_FUNCTION(cublasLtGetStatusString);
  MGPU_LIBRARY_FUNCTION(cublasLtMatmul);
  MGPU_LIBRARY_FUNCTION(cublasLtMatmulAlgoGetHeuristic);
  MGPU_LIBRARY_FUNCTION(cublasLtMatmulDescInit_internal);
  MGPU_LIBRARY_FUNCTION(cublasLtMatmulDescSetAttribute);
  MGPU_LIBRARY_FUNCTION(cublasLtMatmulPreferenceInit_internal);
  MGPU_LIBRARY_FUNCTION(cublasLtMatmulPreferenceSetAttribute);
  MGPU_LIBRARY_FUNCTION(cublasLtMatrixLayoutInit_internal);
  MGPU_LIBRARY_FUNCTION(cublasLtMatrixLayoutSetAttribute);
  // NOLINTEND(readability-identifier-naming)
  Mutex mutex;
  std::map<const Context *, cublasLtHandle_t> handles ABSL_GUARDED_BY(mutex);
};

cudaDataType cudaTypeOf(Number number) {
  return number == Number::F16    ? CUDA_R_16F
         : number == Number::BF16 ? CUDA_R_16BF
         : number == Number::F32  ? CUDA_R_32F
                                  : CUDA_R_64F;
}

class MatMulPlan final : public DensePlan {
public:
  MatMulPlan(CublasLt &library, const Context &context,
             const DenseProduct &asked, uint32_t alignment)
      : DensePlan(asked), library(library), context(context),
        handle(library.handleOf(context)) {
    const bool isDouble = product.type == Number::F64;
    MGPU_CUBLAS_CALL(cublasLtMatmulDescInit_internal, &operation,
                     sizeof operation,
                     isDouble ? CUBLAS_COMPUTE_64F
                     : product.mayUseTf32 && product.type == Number::F32
                         ? CUBLAS_COMPUTE_32F_FAST_TF32
                         : CUBLAS_COMPUTE_32F,
                     isDouble ? CUDA_R_64F : CUDA_R_32F);
    // The library writes by columns, and the transpose of a product is that of
    // its factors' in reverse.
    const bool isReversed = describe(DenseProduct::Result, 0, 2, 1);
    int32_t inputMode = describe(DenseProduct::Input, 0, 2, 1) != isReversed,
            filterMode = describe(DenseProduct::Filter, 2, 1, 0) != isReversed;
    if (isReversed) {
      std::swap(left, right);
      std::swap(inputMode, filterMode);
    }
    MGPU_CUBLAS_CALL(cublasLtMatmulDescSetAttribute, &operation,
                     CUBLASLT_MATMUL_DESC_TRANSA, &inputMode, sizeof inputMode);
    MGPU_CUBLAS_CALL(cublasLtMatmulDescSetAttribute, &operation,
                     CUBLASLT_MATMUL_DESC_TRANSB, &filterMode,
                     sizeof filterMode);
    choose(std::min(alignment, batchAlignment));
  }

  void run(const Addresses &addresses, Stream stream) override {
    const Scalar one(1, product.type), kept(product.accumulates, product.type);
    void *result = pointerTo(addresses.operands[DenseProduct::Result]);
    context.enter();
    MGPU_CUBLAS_CALL(cublasLtMatmul, handle, &operation, &one,
                     pointerTo(addresses.operands[left]), &layouts[left],
                     pointerTo(addresses.operands[right]), &layouts[right],
                     &kept, result, &layouts[DenseProduct::Result], result,
                     &layouts[DenseProduct::Result], &algorithm,
                     pointerTo(addresses.workspace), workspaceBytes,
                     native(stream));
  }

private:
  /// Takes three of the operand's dimensions. True if it lies by rows.
  bool describe(DenseProduct::Operand operand, int rows, int columns,
                int batch) {
    kernels::Tensor &tensor = product.operands[operand];
    std::optional<BlasMatrix> given = BlasMatrix::of(tensor, rows, columns);
    if (!given || tensor.strides[batch] < 0) {
      pack(tensor, {batch, rows, columns, 3, 4});
      given = BlasMatrix{/*isTransposed=*/true, tensor.sizes[columns]};
    }
    if (given->isTransposed)
      std::swap(rows, columns);
    if (std::ranges::max(tensor.sizes) > INT32_MAX)
      fail(Failure::Unavailable, "the product is too large for cuBLASLt");
    cublasLtMatrixLayout_t layout = &layouts[operand];
    const Number type = product.typeOf(operand);
    MGPU_CUBLAS_CALL(cublasLtMatrixLayoutInit_internal, layout, sizeof *layout,
                     cudaTypeOf(type), tensor.sizes[rows],
                     tensor.sizes[columns], given->leadingStride);
    if (auto count = int32_t(tensor.sizes[batch]); count != 1) {
      const int64_t &stride = tensor.strides[batch];
      MGPU_CUBLAS_CALL(cublasLtMatrixLayoutSetAttribute, layout,
                       CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count,
                       sizeof count);
      MGPU_CUBLAS_CALL(cublasLtMatrixLayoutSetAttribute, layout,
                       CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride,
                       sizeof stride);
      batchAlignment = std::gcd(batchAlignment, stride * bytesOf(type));
    }
    return given->isTransposed;
  }

  void choose(uint32_t alignment) {
    cublasLtMatmulPreferenceOpaque_t wishes{};
    MGPU_CUBLAS_CALL(cublasLtMatmulPreferenceInit_internal, &wishes,
                     sizeof wishes);
    auto wish = [&](cublasLtMatmulPreferenceAttributes_t name, auto value) {
      MGPU_CUBLAS_CALL(cublasLtMatmulPreferenceSetAttribute, &wishes, name,
                       &value, sizeof value);
    };
    wish(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t{workspaceLimit});
    // The other schemes round partial sums to the result's type.
    wish(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
         uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    for (auto name : {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES,
                      CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
                      CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES,
                      CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES})
      wish(name, alignment);
    cublasLtMatmulHeuristicResult_t best{};
    int count = 0;
    MGPU_CUBLAS_CALL(cublasLtMatmulAlgoGetHeuristic, handle, &operation,
                     &layouts[left], &layouts[right],
                     &layouts[DenseProduct::Result],
                     &layouts[DenseProduct::Result], &wishes, 1, &best, &count);
    if (count == 0)
      fail(Failure::Unavailable, "cuBLASLt has no algorithm for one");
    algorithm = best.algo;
    workspaceBytes = best.workspaceSize;
  }

  const CublasLt &library;
  const Context &context;
  const cublasLtHandle_t handle;
  cublasLtMatmulDescOpaque_t operation{};
  std::array<cublasLtMatrixLayoutOpaque_t, DenseProduct::OperandCount>
      layouts{};
  DenseProduct::Operand left = DenseProduct::Input,
                        right = DenseProduct::Filter;
  uint32_t batchAlignment = 256;
  cublasLtMatmulAlgo_t algorithm{};
};

} // namespace

std::unique_ptr<DensePlan> planMatMul(const Context &context,
                                      const DeviceInfo &device,
                                      const DenseProduct &product,
                                      size_t alignment) {
  static auto *library = new CublasLt(device.driverVersion);
  return std::make_unique<MatMulPlan>(*library, context, product, alignment);
}

} // namespace mgpu::backend::cuda
#else
namespace mgpu::backend::cuda {

std::unique_ptr<DensePlan> planMatMul(const Context &, const DeviceInfo &,
                                      const kernels::Product &, size_t) {
  fail(Failure::Unavailable, "mgpu was built without cuBLASLt's headers");
}

} // namespace mgpu::backend::cuda
#endif
