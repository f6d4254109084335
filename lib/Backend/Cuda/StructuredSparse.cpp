#include "Backend/Cuda/CusparseLt.h"
#include "Backend/Cuda/Device.h"
#include "Support/Mutex.h"

namespace mgpu::backend::cuda {
namespace {

using LtObject = CusparseLt::Object;

/// What the library wants of each matrix's address, and of its rows.
constexpr uint32_t matrixAlignment = 16;

/// The library's kernels read a compressed matrix's indices in whole tiles,
/// past the size that it asks for. An element has at most two bits of index.
size_t overreadBytes(const Matrix &matrix) {
  constexpr size_t largestTile = 256;
  size_t rows = matrix.rows, columns = matrix.columns;
  return (roundUp(rows, largestTile) * roundUp(columns, largestTile) -
          rows * columns) /
         4;
}

class CudaPlan final : public StructuredPlan {
public:
  CudaPlan(const Context &context, const LtObject &handle)
      : context(context), handle(&handle) {}

  ~CudaPlan() override {
    attempt([&] { context.enter(); });
    for (; !cleanUps.empty(); cleanUps.pop_back())
      cleanUps.back().first(cleanUps.back().second);
  }

  void create(const Product &given) {
    const CusparseLt &library = CusparseLt::get();
    describe(given.a, a);
    describe(given.b, b);
    describe(given.c, c);
    auto operation = [](Mode mode) {
      return mode == Mode::Plain ? CUSPARSE_OPERATION_NON_TRANSPOSE
                                 : CUSPARSE_OPERATION_TRANSPOSE;
    };
    MGPU_CUSPARSELT_CALL(
        cusparseLtMatmulDescriptorInit, handle, &product,
        operation(given.modeA), operation(given.modeB), &a, &b, &c, &c,
        given.computeType == ValueType::I32 ? CusparseLt::ComputeI32
                                            : CusparseLt::ComputeF32);
    MGPU_CUSPARSELT_CALL(cusparseLtMatmulAlgSelectionInit, handle, &selection,
                         &product, CusparseLt::DefaultAlgorithm);
    cleanUps.emplace_back(library.cusparseLtMatmulAlgSelectionDestroy,
                          &selection);
    MGPU_CUSPARSELT_CALL(cusparseLtMatmulPlanInit, handle, &plan, &product,
                         &selection);
    cleanUps.emplace_back(library.cusparseLtMatmulPlanDestroy, &plan);
    MGPU_CUSPARSELT_CALL(cusparseLtMatmulGetWorkspace, handle, &plan,
                         &sizes[0]);
    MGPU_CUSPARSELT_CALL(cusparseLtSpMMACompressedSize, handle, &plan,
                         &sizes[1], &sizes[2]);
    sizes[1] += overreadBytes(given.a);
  }

  Buffers bufferBytes() override { return sizes; }

  void prune(Address values, Stream stream) override {
    context.enter();
    MGPU_CUSPARSELT_CALL(cusparseLtSpMMAPrune, handle, &product,
                         aligned(values), aligned(values),
                         CusparseLt::PruneStrips, native(stream));
  }

  void check(Address values, Address verdict, Stream stream) override {
    context.enter();
    MGPU_CUSPARSELT_CALL(cusparseLtSpMMAPruneCheck, handle, &product,
                         aligned(values), pointerTo(verdict), native(stream));
  }

  void multiply(Address left, Address right, Address sum,
                const Buffers &buffers, Stream stream) override {
    context.enter();
    auto [workspace, compressed, scratch] = buffers;
    cudaStream_t only = native(stream);
    // These are floats whatever the other types are.
    const void *one = oneOf(ValueType::F32);
    MGPU_CUSPARSELT_CALL(cusparseLtSpMMACompress, handle, &plan, aligned(left),
                         aligned(compressed), aligned(scratch), only);
    MGPU_CUSPARSELT_CALL(cusparseLtMatmul, handle, &plan, one,
                         aligned(compressed), aligned(right), one, aligned(sum),
                         aligned(sum), aligned(workspace), &only,
                         /*streamCount=*/1);
  }

private:
  static void *aligned(Address address) {
    if (address % matrixAlignment != 0)
      refuse("cuSPARSELt needs ", formatAddress(address), " to be aligned to ",
             matrixAlignment, " bytes");
    return pointerTo(address);
  }

  void describe(const Matrix &matrix, LtObject &descriptor) {
    const CusparseLt &library = CusparseLt::get();
    auto type = static_cast<cudaDataType>(matrix.valueType);
    bool isStructured = matrix.format == Matrix::Structured;
    cusparseStatus_t status =
        isStructured
            ? library.cusparseLtStructuredDescriptorInit(
                  handle, &descriptor, matrix.rows, matrix.columns,
                  matrix.columns, matrixAlignment, type, CUSPARSE_ORDER_ROW,
                  CusparseLt::HalfSparse)
            : library.cusparseLtDenseDescriptorInit(
                  handle, &descriptor, matrix.rows, matrix.columns,
                  matrix.columns, matrixAlignment, type, CUSPARSE_ORDER_ROW);
    int64_t unit = std::max<size_t>(
        (isStructured ? 32 : 16) / bytesOf(matrix.valueType), 1);
    if (status != CUSPARSE_STATUS_SUCCESS &&
        (matrix.rows % unit != 0 || matrix.columns % unit != 0))
      refuse("cuSPARSELt needs the sizes of ", backend::describe(matrix),
             " to be multiples of ", unit);
    checkStatus(status, "cuSPARSELt", "describing a matrix");
    cleanUps.emplace_back(library.cusparseLtMatDescriptorDestroy, &descriptor);
  }

  const Context &context;
  const LtObject *handle;
  LtObject a, b, c, product, selection, plan;
  std::vector<std::pair<cusparseStatus_t (*)(CusparseLt::In), CusparseLt::In>>
      cleanUps;
  Buffers sizes{};
};

class CudaStructuredSparse final : public StructuredSparse {
public:
  explicit CudaStructuredSparse(const Context &context) : context(context) {}

  void warmUp() override {
    context.enter();
    Lock lock(mutex);
    if (handle)
      return;
    int major = 0, minor = 0;
    MGPU_CUSPARSELT_CALL(cusparseLtGetProperty, MAJOR_VERSION, &major);
    MGPU_CUSPARSELT_CALL(cusparseLtGetProperty, MINOR_VERSION, &minor);
    if (major == 0 && minor < 8)
      fail(Failure::Unavailable, "cuSPARSELt is 0.", minor,
           ", but mgpu needs 0.8 or later");
    auto created = std::make_unique<LtObject>();
    MGPU_CUSPARSELT_CALL(cusparseLtInit, created.get());
    handle = std::move(created);
  }

  std::unique_ptr<StructuredPlan> plan(const Product &product) override {
    warmUp();
    auto planned = std::make_unique<CudaPlan>(context, *handle);
    planned->create(product);
    return planned;
  }

private:
  const Context &context;
  /// Held to make the handle, which never changes again.
  Mutex mutex;
  /// Threads share it: the library takes it as constant.
  std::unique_ptr<LtObject> handle;
};

} // namespace

std::unique_ptr<StructuredSparse> makeStructuredSparse(const Context &context) {
  return std::make_unique<CudaStructuredSparse>(context);
}

} // namespace mgpu::backend::cuda
