#include "Backend/Cuda/Cusparse.h"
#include "Backend/Cuda/Device.h"
#include "Backend/Cuda/SpGemm.h"

namespace mgpu::backend::cuda {
namespace {

/// The sparsifier computes in the result's type, but only SpGEMM can in 16
/// bits.
ValueType widened(ValueType type) {
  using enum ValueType;
  return type == F16 || type == BF16    ? F32
         : type == C16 || type == CBF16 ? C32
                                        : type;
}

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
    return startSpGemm(handles, product);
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

  CusparseHandles handles;
};

} // namespace

std::unique_ptr<Sparse> makeSparse(const Context &context) {
  return std::make_unique<CudaSparse>(context);
}

} // namespace mgpu::backend::cuda
