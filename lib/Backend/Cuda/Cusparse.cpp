#include "Backend/Cuda/Cusparse.h"

namespace mgpu::backend::cuda {

void raiseStatus(cusparseStatus_t status, const char *library,
                 const char *function) {
  switch (status) {
  case CUSPARSE_STATUS_NOT_SUPPORTED:
  case CUSPARSE_STATUS_ARCH_MISMATCH:
  case CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED:
    fail(Failure::Unavailable, library,
         " does not support this combination of formats, types and modes on "
         "this GPU (",
         function, ")");
  case CUSPARSE_STATUS_INVALID_VALUE:
    refuse(library, " refuses these operands (", function, ")");
  case CUSPARSE_STATUS_ALLOC_FAILED:
    fail(Failure::OutOfMemory, library, " is out of memory (", function, ")");
  case CUSPARSE_STATUS_INSUFFICIENT_RESOURCES:
    refuse("the product is too large for ", library, " or for its buffer (",
           function, ")");
  default:
    fail(Failure::Driver, function, " failed with status ",
         static_cast<int>(status));
  }
}

CusparseDescriptor::CusparseDescriptor(const Matrix &matrix) {
  // It refuses them in most products, but faults on them in SpMM with COO.
  if (matrix.isSparse() && (matrix.outerType == IndexType::U16 ||
                            matrix.innerType == IndexType::U16))
    fail(Failure::Unavailable, "cuSPARSE does not support 16-bit indices");
  auto type = static_cast<cudaDataType>(matrix.valueType);
  auto outerType = static_cast<cusparseIndexType_t>(matrix.outerType);
  auto innerType = static_cast<cusparseIndexType_t>(matrix.innerType);
  void *outer = pointerTo(matrix.outer);
  void *inner = pointerTo(matrix.inner);
  void *values = pointerTo(matrix.values);
  constexpr cusparseIndexBase_t base = CUSPARSE_INDEX_BASE_ZERO;
  if (matrix.format == Matrix::Vector) {
    MGPU_CUSPARSE_CALL(cusparseCreateDnVec, &vector, matrix.rows, values, type);
  } else if (matrix.format == Matrix::Dense) {
    MGPU_CUSPARSE_CALL(cusparseCreateDnMat, &dense, matrix.rows, matrix.columns,
                       /*ld=*/matrix.columns, values, type, CUSPARSE_ORDER_ROW);
  } else if (matrix.format == Matrix::Coo) {
    MGPU_CUSPARSE_CALL(cusparseCreateCoo, &sparse, matrix.rows, matrix.columns,
                       matrix.entries, outer, inner, values, innerType, base,
                       type);
  } else if (matrix.format == Matrix::Csr) {
    MGPU_CUSPARSE_CALL(cusparseCreateCsr, &sparse, matrix.rows, matrix.columns,
                       matrix.entries, outer, inner, values, outerType,
                       innerType, base, type);
  } else if (matrix.format == Matrix::Csc) {
    MGPU_CUSPARSE_CALL(cusparseCreateCsc, &sparse, matrix.rows, matrix.columns,
                       matrix.entries, outer, inner, values, outerType,
                       innerType, base, type);
  } else {
    // The cuSPARSE of CUDA 12.0 has all but this.
    static auto *createBsr =
        library.library.require<decltype(cusparseCreateBsr)>(
            "cusparseCreateBsr");
    checkStatus(createBsr(&sparse, matrix.rows, matrix.columns, matrix.entries,
                          matrix.blockHeight, matrix.blockWidth, outer, inner,
                          values, outerType, innerType, base, type,
                          CUSPARSE_ORDER_ROW),
                "cuSPARSE", "cusparseCreateBsr");
  }
}

CusparseDescriptor::~CusparseDescriptor() {
  if (vector)
    library.cusparseDestroyDnVec(vector);
  else if (dense)
    library.cusparseDestroyDnMat(dense);
  else
    library.cusparseDestroySpMat(sparse);
}

static bool isComplex(ValueType type) {
  using enum ValueType;
  return type == C16 || type == CBF16 || type == C32 || type == C64;
}

cusparseOperation_t operationOf(Mode mode, const Matrix &matrix) {
  if (mode == Mode::ConjugateTranspose && !isComplex(matrix.valueType))
    mode = Mode::Transpose;
  return static_cast<cusparseOperation_t>(mode);
}

const void *oneOf(ValueType type) {
  // Each is followed by its imaginary part.
  alignas(16) static constexpr double f64[2] = {1};
  alignas(16) static constexpr float f32[2] = {1};
  alignas(16) static constexpr uint16_t f16[2] = {0x3c00};
  alignas(16) static constexpr uint16_t bf16[2] = {0x3f80};
  alignas(16) static constexpr int32_t integer[2] = {1};
  using enum ValueType;
  return type == F64 || type == C64      ? static_cast<const void *>(f64)
         : type == F32 || type == C32    ? static_cast<const void *>(f32)
         : type == F16 || type == C16    ? static_cast<const void *>(f16)
         : type == BF16 || type == CBF16 ? static_cast<const void *>(bf16)
                                         : integer;
}

} // namespace mgpu::backend::cuda
