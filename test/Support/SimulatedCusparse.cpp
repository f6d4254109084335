#include "SimulatedCusparse.h"

#include "Driver.h"

#include <cusparse.h>
#include <list>
#include <mutex>

using namespace mgpu::test;

extern "C" {
SimulatedCusparse mgpuSimulatedCusparse;
}

struct cusparseContext {
  CUcontext context;
  cudaStream_t stream = nullptr;
};

namespace {

SimulatedCusparse &controls = mgpuSimulatedCusparse;
constexpr cusparseStatus_t success = CUSPARSE_STATUS_SUCCESS;
constexpr size_t bufferBytes = 64;

/// Every kind of descriptor is one of these.
struct Descriptor {
  void *values = nullptr;
  int64_t rows = 0, columns = 0, entries = 0;
  std::array<void *, 2> indices{};
  bool isWide = false;
};

Descriptor &get(const void *handle) {
  return *static_cast<Descriptor *>(const_cast<void *>(handle));
}

template <typename Handle>
cusparseStatus_t create(Handle *handle, const Descriptor &descriptor) {
  *handle = reinterpret_cast<Handle>(new Descriptor(descriptor));
  ++controls.descriptors;
  return success;
}

cusparseStatus_t destroy(const void *handle) {
  delete &get(handle);
  --controls.descriptors;
  return success;
}

cusparseStatus_t query(size_t *bytes) {
  *bytes = bufferBytes;
  return cusparseStatus_t(controls.refusal.load());
}

cusparseStatus_t multiply(cusparseHandle_t handle, const void *alpha,
                          const void *b, const void *beta, const void *c,
                          cudaDataType type) {
  if (int refusal = controls.refusal)
    return cusparseStatus_t(refusal);
  if (controls.onCall)
    controls.onCall({handle, handle->context, handle->stream, type, alpha, beta,
                     get(b).values, get(c).values, get(b).indices,
                     get(c).indices});
  return success;
}

using Status = cusparseStatus_t;
using Handle = cusparseHandle_t;
using Mode = cusparseOperation_t;
using Index = cusparseIndexType_t;
using Base = cusparseIndexBase_t;
using Sparse = cusparseSpMatDescr_t;
using InSparse = cusparseConstSpMatDescr_t;
using InDense = cusparseConstDnMatDescr_t;
using InVector = cusparseConstDnVecDescr_t;
using Scalar = const void *;

} // namespace

Status cusparseGetProperty(libraryPropertyType type, int *value) {
  *value = type == MINOR_VERSION ? controls.minorVersion : 12;
  return success;
}

Status cusparseCreate(Handle *handle) {
  void *getCurrent = nullptr;
  getProcAddress("cuCtxGetCurrent", &getCurrent, 12000);
  CUcontext context = nullptr;
  if (getCurrent)
    reinterpret_cast<decltype(&cuCtxGetCurrent)>(getCurrent)(&context);
  if (!context)
    return CUSPARSE_STATUS_NOT_INITIALIZED;
  // mgpu never destroys a handle, so they are kept where leak checks see them.
  static auto *const handles = new std::list<cusparseContext>;
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  *handle = &handles->emplace_back(cusparseContext{context});
  ++controls.handles;
  return success;
}

Status cusparseSetStream(Handle handle, cudaStream_t stream) {
  handle->stream = stream;
  return success;
}

Status cusparseCreateDnVec(cusparseDnVecDescr_t *vector, int64_t, void *values,
                           cudaDataType) {
  return create(vector, {values});
}

Status cusparseCreateDnMat(cusparseDnMatDescr_t *matrix, int64_t, int64_t,
                           int64_t, void *values, cudaDataType,
                           cusparseOrder_t) {
  return create(matrix, {values});
}

Status cusparseCreateCoo(Sparse *matrix, int64_t rows, int64_t columns,
                         int64_t entries, void *, void *, void *values, Index,
                         Base, cudaDataType) {
  return create(matrix, {values, rows, columns, entries});
}

Status cusparseCreateCsr(Sparse *matrix, int64_t rows, int64_t columns,
                         int64_t entries, void *positions, void *indices,
                         void *values, Index positionType, Index indexType,
                         Base, cudaDataType) {
  return create(matrix,
                {values,
                 rows,
                 columns,
                 entries,
                 {positions, indices},
                 std::max(positionType, indexType) == CUSPARSE_INDEX_64I});
}

Status cusparseCreateCsc(Sparse *matrix, int64_t rows, int64_t columns,
                         int64_t entries, void *, void *, void *values, Index,
                         Index, Base, cudaDataType) {
  return create(matrix, {values, rows, columns, entries});
}

Status cusparseCreateBsr(Sparse *matrix, int64_t rows, int64_t columns,
                         int64_t entries, int64_t, int64_t, void *, void *,
                         void *values, Index, Index, Base, cudaDataType,
                         cusparseOrder_t) {
  return create(matrix, {values, rows, columns, entries});
}

Status cusparseDestroyDnVec(InVector vector) { return destroy(vector); }
Status cusparseDestroyDnMat(InDense matrix) { return destroy(matrix); }
Status cusparseDestroySpMat(InSparse matrix) { return destroy(matrix); }

Status cusparseSpMatGetSize(InSparse matrix, int64_t *rows, int64_t *columns,
                            int64_t *entries) {
  *rows = get(matrix).rows;
  *columns = get(matrix).columns;
  *entries = get(matrix).entries;
  return success;
}

Status cusparseCsrSetPointers(Sparse matrix, void *positions, void *indices,
                              void *values) {
  get(matrix).indices = {positions, indices};
  get(matrix).values = values;
  return success;
}

Status cusparseSpMV_bufferSize(Handle, Mode, Scalar, InSparse, InVector, Scalar,
                               cusparseDnVecDescr_t, cudaDataType,
                               cusparseSpMVAlg_t, size_t *bytes) {
  return query(bytes);
}

Status cusparseSpMV(Handle handle, Mode, Scalar alpha, InSparse, InVector x,
                    Scalar beta, cusparseDnVecDescr_t y, cudaDataType type,
                    cusparseSpMVAlg_t, void *) {
  return multiply(handle, alpha, x, beta, y, type);
}

Status cusparseSpMM_bufferSize(Handle, Mode, Mode, Scalar, InSparse, InDense,
                               Scalar, cusparseDnMatDescr_t, cudaDataType,
                               cusparseSpMMAlg_t, size_t *bytes) {
  return query(bytes);
}

Status cusparseSpMM(Handle handle, Mode, Mode, Scalar alpha, InSparse,
                    InDense b, Scalar beta, cusparseDnMatDescr_t c,
                    cudaDataType type, cusparseSpMMAlg_t, void *) {
  return multiply(handle, alpha, b, beta, c, type);
}

Status cusparseSDDMM_bufferSize(Handle, Mode, Mode, Scalar, InDense, InDense,
                                Scalar, Sparse, cudaDataType,
                                cusparseSDDMMAlg_t, size_t *bytes) {
  return query(bytes);
}

Status cusparseSDDMM(Handle handle, Mode, Mode, Scalar alpha, InDense,
                     InDense b, Scalar beta, Sparse c, cudaDataType type,
                     cusparseSDDMMAlg_t, void *) {
  return multiply(handle, alpha, b, beta, c, type);
}

Status cusparseSpGEMM_createDescr(cusparseSpGEMMDescr_t *steps) {
  return create(steps, {});
}

Status cusparseSpGEMM_destroyDescr(cusparseSpGEMMDescr_t steps) {
  return destroy(steps);
}

Status cusparseSpGEMM_workEstimation(Handle handle, Mode, Mode, Scalar alpha,
                                     InSparse, InSparse b, Scalar beta,
                                     Sparse c, cudaDataType type,
                                     cusparseSpGEMMAlg_t, cusparseSpGEMMDescr_t,
                                     size_t *bytes, void *buffer) {
  if (controls.minorVersion < 6 && (get(b).isWide || get(c).isWide))
    return CUSPARSE_STATUS_NOT_SUPPORTED;
  return buffer ? multiply(handle, alpha, b, beta, c, type) : query(bytes);
}

Status cusparseSpGEMM_compute(Handle handle, Mode, Mode, Scalar alpha, InSparse,
                              InSparse b, Scalar beta, Sparse c,
                              cudaDataType type, cusparseSpGEMMAlg_t,
                              cusparseSpGEMMDescr_t, size_t *bytes,
                              void *buffer) {
  if (!buffer)
    return query(bytes);
  get(c).entries = controls.resultEntries;
  return multiply(handle, alpha, b, beta, c, type);
}

Status cusparseSpGEMM_copy(Handle handle, Mode, Mode, Scalar alpha, InSparse,
                           InSparse b, Scalar beta, Sparse c, cudaDataType type,
                           cusparseSpGEMMAlg_t, cusparseSpGEMMDescr_t) {
  return multiply(handle, alpha, b, beta, c, type);
}
