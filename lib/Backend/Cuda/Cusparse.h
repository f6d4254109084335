// cuSPARSE, loaded on first use, and its descriptors.

#ifndef MGPU_BACKEND_CUDA_CUSPARSE_H
#define MGPU_BACKEND_CUDA_CUSPARSE_H

#include "Backend/Libraries.h"
#include "Backend/Matrix.h"

#include <cusparse.h>

/// Calls a function of cuSPARSE, and throws if it fails.
#define MGPU_CUSPARSE_CALL(function, ...)                                      \
  checkStatus(Cusparse::get().function(__VA_ARGS__), "cuSPARSE", #function)

namespace mgpu::backend::cuda {

[[noreturn]] void raiseStatus(cusparseStatus_t status, const char *library,
                              const char *function);

/// cuSPARSELt has the same statuses.
inline void checkStatus(cusparseStatus_t status, const char *library,
                        const char *function) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    raiseStatus(status, library, function);
}

struct Cusparse {
  static const Cusparse &get() {
    static const Cusparse loaded;
    return loaded;
  }

  SharedLibrary library{libraries::cusparse};

  MGPU_LIBRARY_FUNCTION(cusparseGetProperty);
  MGPU_LIBRARY_FUNCTION(cusparseCreate);
  MGPU_LIBRARY_FUNCTION(cusparseSetStream);
  MGPU_LIBRARY_FUNCTION(cusparseCreateDnVec);
  MGPU_LIBRARY_FUNCTION(cusparseCreateDnMat);
  MGPU_LIBRARY_FUNCTION(cusparseCreateCoo);
  MGPU_LIBRARY_FUNCTION(cusparseCreateCsr);
  MGPU_LIBRARY_FUNCTION(cusparseCreateCsc);
  MGPU_LIBRARY_FUNCTION(cusparseDestroyDnVec);
  MGPU_LIBRARY_FUNCTION(cusparseDestroyDnMat);
  MGPU_LIBRARY_FUNCTION(cusparseDestroySpMat);
  MGPU_LIBRARY_FUNCTION(cusparseSpMatGetSize);
  MGPU_LIBRARY_FUNCTION(cusparseCsrSetPointers);
  MGPU_LIBRARY_FUNCTION(cusparseSpMV_bufferSize);
  MGPU_LIBRARY_FUNCTION(cusparseSpMV);
  MGPU_LIBRARY_FUNCTION(cusparseSpMM_bufferSize);
  MGPU_LIBRARY_FUNCTION(cusparseSpMM);
  MGPU_LIBRARY_FUNCTION(cusparseSDDMM_bufferSize);
  MGPU_LIBRARY_FUNCTION(cusparseSDDMM);
  MGPU_LIBRARY_FUNCTION(cusparseSpGEMM_createDescr);
  MGPU_LIBRARY_FUNCTION(cusparseSpGEMM_destroyDescr);
  MGPU_LIBRARY_FUNCTION(cusparseSpGEMM_workEstimation);
  MGPU_LIBRARY_FUNCTION(cusparseSpGEMM_compute);
  MGPU_LIBRARY_FUNCTION(cusparseSpGEMM_copy);
};

/// Of a matrix that is not interleaved. It belongs to no device, and exactly
/// one of its three handles is set.
struct CusparseDescriptor final : Operand::Attachment {
  explicit CusparseDescriptor(const Matrix &matrix);
  CusparseDescriptor(const CusparseDescriptor &) = delete;
  ~CusparseDescriptor() override;

  const Cusparse &library = Cusparse::get();
  cusparseDnVecDescr_t vector = nullptr;
  cusparseDnMatDescr_t dense = nullptr;
  cusparseSpMatDescr_t sparse = nullptr;
};

/// Of each part of a buffer.
constexpr size_t bufferAlignment = 256;

/// cuSPARSE refuses to conjugate real numbers.
cusparseOperation_t operationOf(Mode mode, const Matrix &matrix);

/// The number 1 in that type. Zero is all zero bytes in each.
const void *oneOf(ValueType type);

} // namespace mgpu::backend::cuda

#endif
