#include "Backend/Cuda/Cusparse.h"
#include "Backend/Cuda/Device.h"
#include "Support/Mutex.h"

#include <mutex>

namespace mgpu::backend::cuda {
namespace {

constexpr size_t bufferAlignment = 256;

bool isComplex(ValueType type) {
  using enum ValueType;
  return type == C16 || type == CBF16 || type == C32 || type == C64;
}

/// cuSPARSE refuses to conjugate real numbers.
cusparseOperation_t operationOf(Mode mode, const Matrix &matrix) {
  if (mode == Mode::ConjugateTranspose && !isComplex(matrix.valueType))
    mode = Mode::Transpose;
  return static_cast<cusparseOperation_t>(mode);
}

/// The sparsifier computes in the result's type, but only SpGEMM can in 16
/// bits.
ValueType widened(ValueType type) {
  using enum ValueType;
  return type == F16 || type == BF16    ? F32
         : type == C16 || type == CBF16 ? C32
                                        : type;
}

/// A handle holds its stream, so each call in progress needs its own. They are
/// never destroyed, which would wait for the device.
class Handles {
public:
  explicit Handles(const Context &context) : context(context) {}

  template <typename Use>
  void borrow(Stream stream, Use use) {
    context.enter();
    auto giveBack = [this](cusparseHandle_t handle) {
      std::lock_guard lock(mutex);
      idle.push_back(handle);
    };
    std::unique_ptr<cusparseContext, decltype(giveBack)> handle(take(),
                                                                giveBack);
    try {
      MGPU_CUSPARSE_CALL(cusparseSetStream, handle.get(), native(stream));
      use(handle.get());
    } catch (const Error &) {
      // cuSPARSE would blame itself for the fault of an earlier kernel.
      if (CUresult result = context.driver.cuStreamQuery(native(stream));
          result != CUDA_ERROR_NOT_READY)
        context.driver.check(result, "cuStreamQuery");
      throw;
    }
  }

  const Context &context;

private:
  cusparseHandle_t take() {
    cusparseHandle_t handle = nullptr;
    if (std::lock_guard lock(mutex); !idle.empty()) {
      handle = idle.back();
      idle.pop_back();
    }
    if (!handle)
      MGPU_CUSPARSE_CALL(cusparseCreate, &handle);
    return handle;
  }

  SpinLock mutex;
  std::vector<cusparseHandle_t> idle;
};

class CudaSteps final : public SparseSteps {
public:
  CudaSteps(Handles &handles, const Product &product)
      : handles(handles), a(product.a), b(product.b), c(emptied(product.c)),
        modeA(operationOf(product.modeA, product.a)),
        modeB(operationOf(product.modeB, product.b)),
        type(product.computeType) {
    MGPU_CUSPARSE_CALL(cusparseSpGEMM_createDescr, &state);
  }
  ~CudaSteps() override { a.library.cusparseSpGEMM_destroyDescr(state); }

  size_t estimate(Range buffer, Stream stream) override {
    size_t bytes = buffer.size();
    call(Cusparse::get().cusparseSpGEMM_workEstimation,
         "cusparseSpGEMM_workEstimation", stream, &bytes,
         pointerTo(buffer.begin));
    return bytes;
  }

  size_t compute(Range buffer, Stream stream) override {
    size_t bytes = buffer.size();
    call(Cusparse::get().cusparseSpGEMM_compute, "cusparseSpGEMM_compute",
         stream, &bytes, pointerTo(buffer.begin));
    return bytes;
  }

  int64_t entries() override {
    int64_t rows = 0, columns = 0, count = 0;
    MGPU_CUSPARSE_CALL(cusparseSpMatGetSize, c.sparse, &rows, &columns, &count);
    return count;
  }

  void copy(const Matrix &into, Stream stream) override {
    MGPU_CUSPARSE_CALL(cusparseCsrSetPointers, c.sparse, pointerTo(into.outer),
                       pointerTo(into.inner), pointerTo(into.values));
    call(Cusparse::get().cusparseSpGEMM_copy, "cusparseSpGEMM_copy", stream);
  }

private:
  static Matrix emptied(Matrix matrix) {
    matrix.entries = 0;
    matrix.inner = matrix.values = 0;
    return matrix;
  }

  template <typename Function, typename... Rest>
  void call(Function function, const char *name, Stream stream, Rest... rest) {
    // The result's arrays are new, and unlike the driver's our blocks are
    // dirty.
    alignas(16) static constexpr char zero[16] = {};
    handles.borrow(stream, [&](cusparseHandle_t handle) {
      checkStatus(function(handle, modeA, modeB, oneOf(type), a.sparse,
                           b.sparse, /*beta=*/zero, c.sparse,
                           static_cast<cudaDataType>(type),
                           CUSPARSE_SPGEMM_DEFAULT, state, rest...),
                  "cuSPARSE", name);
    });
  }

  Handles &handles;
  const CusparseDescriptor a, b, c;
  const cusparseOperation_t modeA, modeB;
  const ValueType type;
  cusparseSpGEMMDescr_t state = nullptr;
};

class CudaSparse final : public Sparse {
public:
  explicit CudaSparse(const Context &context) : handles(context) {}

  void warmUp() override {
    handles.borrow(nullptr, [](cusparseHandle_t) {});
  }

  size_t bufferBytes(const Product &product) override {
    const Matrix &sparse = product.sparseOperand();
    size_t bytes = 0;
    const Cusparse &library = Cusparse::get();
    // Only the types and sizes count here, so any address will do.
    call(product, sparse.outer, nullptr, library.cusparseSpMV_bufferSize,
         library.cusparseSpMM_bufferSize, library.cusparseSDDMM_bufferSize,
         &bytes);
    return 2 * splitBytes(sparse) + bytes;
  }

  void multiply(const Product &product, Address buffer,
                Stream stream) override {
    const Matrix &sparse = product.sparseOperand();
    if (sparse.format == Matrix::CooInterleaved)
      splitIndices(sparse, buffer, stream);
    const Cusparse &library = Cusparse::get();
    call(product, buffer, stream, library.cusparseSpMV, library.cusparseSpMM,
         library.cusparseSDDMM, pointerTo(buffer + 2 * splitBytes(sparse)));
  }

  std::unique_ptr<SparseSteps> start(const Product &product) override {
    return std::make_unique<CudaSteps>(handles, product);
  }

private:
  /// cuSPARSE has dropped interleaved COO, so its rows and its columns are each
  /// copied to this much of the start of the buffer.
  static size_t splitBytes(const Matrix &matrix) {
    return matrix.format == Matrix::CooInterleaved
               ? roundUp(matrix.entries * bytesOf(matrix.innerType),
                         bufferAlignment)
               : 0;
  }

  void splitIndices(const Matrix &matrix, Address buffer, Stream stream) const {
    size_t width = bytesOf(matrix.innerType);
    for (size_t side : {0, 1}) {
      CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                         .srcDevice = matrix.outer + side * width,
                         .srcPitch = 2 * width,
                         .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                         .dstDevice = buffer + side * splitBytes(matrix),
                         .dstPitch = width,
                         .WidthInBytes = width,
                         .Height = size_t(matrix.entries)};
      MGPU_CUDA_CALL(handles.context.enter(), cuMemcpy2DAsync, &copy,
                     native(stream));
    }
  }

  /// Calls the one of three functions that suits the product. They differ from
  /// those that give buffer sizes only in their `last` argument.
  template <typename SpMV, typename SpMM, typename SDDMM, typename Last>
  void call(const Product &product, Address splitAt, Stream stream, SpMV spmv,
            SpMM spmm, SDDMM sddmm, Last last) {
    std::optional<CusparseDescriptor> split;
    auto describe = [&](const Operand &operand) -> const CusparseDescriptor & {
      if (operand.format != Matrix::CooInterleaved)
        return operand.attachment<CusparseDescriptor>(operand);
      Matrix coo = operand;
      coo.format = Matrix::Coo;
      coo.outer = splitAt;
      coo.inner = splitAt + splitBytes(operand);
      return split.emplace(coo);
    };
    const CusparseDescriptor &a = describe(product.a), &b = describe(product.b),
                             &c = describe(product.c);
    cusparseOperation_t modeA = operationOf(product.modeA, product.a);
    cusparseOperation_t modeB = operationOf(product.modeB, product.b);
    // It does not refuse these, but reads them in the wrong order.
    if (c.sparse && (modeA == CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE ||
                     modeB == CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE))
      fail(Failure::Unavailable,
           "cuSPARSE does not support conjugation in SDDMM");
    const void *one = oneOf(widened(product.computeType));
    auto type = static_cast<cudaDataType>(widened(product.computeType));
    handles.borrow(stream, [&](cusparseHandle_t handle) {
      if (b.vector)
        checkStatus(spmv(handle, modeA, one, a.sparse, b.vector, one, c.vector,
                         type, CUSPARSE_SPMV_ALG_DEFAULT, last),
                    "cuSPARSE", "cusparseSpMV");
      else if (a.sparse)
        checkStatus(spmm(handle, modeA, modeB, one, a.sparse, b.dense, one,
                         c.dense, type, CUSPARSE_SPMM_ALG_DEFAULT, last),
                    "cuSPARSE", "cusparseSpMM");
      else
        checkStatus(sddmm(handle, modeA, modeB, one, a.dense, b.dense, one,
                          c.sparse, type, CUSPARSE_SDDMM_ALG_DEFAULT, last),
                    "cuSPARSE", "cusparseSDDMM");
    });
  }

  Handles handles;
};

} // namespace

std::unique_ptr<Sparse> makeSparse(const Context &context) {
  return std::make_unique<CudaSparse>(context);
}

} // namespace mgpu::backend::cuda
