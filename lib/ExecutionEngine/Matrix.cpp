// The descriptors of Sparse.h.

#include "mgpu/Sparse.h"

#include "ExecutionEngine/ScopedContext.h"

using namespace mgpu;
using backend::IndexType;
using backend::Matrix;
using backend::ValueType;

static Matrix denseMatrix(Matrix::Format format, intptr_t rows,
                          intptr_t columns, void *values, int32_t valueType) {
  return {.format = format,
          .rows = rows,
          .columns = columns,
          .values = addressOf(values),
          .valueType = ValueType(valueType)};
}

static Matrix sparse(Matrix::Format format, intptr_t rows, intptr_t columns,
                     intptr_t entries, void *outer, void *inner, void *values,
                     int32_t outerType, int32_t innerType, int32_t valueType) {
  Matrix matrix = denseMatrix(format, rows, columns, values, valueType);
  matrix.entries = entries;
  matrix.outer = addressOf(outer);
  matrix.inner = addressOf(inner);
  matrix.outerType = IndexType(outerType);
  matrix.innerType = IndexType(innerType);
  return matrix;
}

static void *create(const char *entryPoint, const Matrix &matrix) {
  return ScopedContext(entryPoint).run([&](Runtime &runtime) {
    return runtime.matrices.create(matrix);
  });
}

static void destroy(const char *entryPoint, const void *handle) {
  ScopedContext(entryPoint, ScopedContext::Teardown).run([&](Runtime &runtime) {
    runtime.matrices.destroy(handle);
  });
}

static void createIn(const char *entryPoint, void *storage,
                     const Matrix &matrix) {
  ScopedContext(entryPoint).run([&](Runtime &runtime) {
    requireNonNull(storage, "the descriptor's storage");
    storeHandle(storage, nullptr);
    storeHandle(storage, runtime.matrices.create(matrix));
  });
}

void *mgpuCreateDnVec(intptr_t size, void *values, int32_t valueType,
                      MgpuStream) {
  return create(__func__, denseMatrix(Matrix::Vector, size, /*columns=*/1,
                                      values, valueType));
}

void *mgpuCreateDnMat(intptr_t rows, intptr_t columns, void *values,
                      int32_t valueType, MgpuStream) {
  return create(__func__,
                denseMatrix(Matrix::Dense, rows, columns, values, valueType));
}

void *mgpuCreateCoo(intptr_t rows, intptr_t columns, intptr_t entries,
                    void *rowIndices, void *columnIndices, void *values,
                    int32_t indexType, int32_t valueType, MgpuStream) {
  return create(__func__,
                sparse(Matrix::Coo, rows, columns, entries, rowIndices,
                       columnIndices, values, indexType, indexType, valueType));
}

void *mgpuCreateCooAoS(intptr_t rows, intptr_t columns, intptr_t entries,
                       void *indices, void *values, int32_t indexType,
                       int32_t valueType, MgpuStream) {
  return create(__func__, sparse(Matrix::CooInterleaved, rows, columns, entries,
                                 indices, /*inner=*/nullptr, values, indexType,
                                 indexType, valueType));
}

void *mgpuCreateCsr(intptr_t rows, intptr_t columns, intptr_t entries,
                    void *rowPositions, void *columnIndices, void *values,
                    int32_t positionType, int32_t indexType, int32_t valueType,
                    MgpuStream) {
  return create(__func__, sparse(Matrix::Csr, rows, columns, entries,
                                 rowPositions, columnIndices, values,
                                 positionType, indexType, valueType));
}

void *mgpuCreateCsc(intptr_t rows, intptr_t columns, intptr_t entries,
                    void *columnPositions, void *rowIndices, void *values,
                    int32_t positionType, int32_t indexType, int32_t valueType,
                    MgpuStream) {
  return create(__func__,
                sparse(Matrix::Csc, rows, columns, entries, columnPositions,
                       rowIndices, values, positionType, indexType, valueType));
}

void *mgpuCreateBsr(intptr_t rows, intptr_t columns, intptr_t entries,
                    intptr_t blockHeight, intptr_t blockWidth,
                    void *rowPositions, void *columnIndices, void *values,
                    int32_t positionType, int32_t indexType, int32_t valueType,
                    MgpuStream) {
  Matrix matrix =
      sparse(Matrix::Bsr, rows, columns, entries, rowPositions, columnIndices,
             values, positionType, indexType, valueType);
  matrix.blockHeight = blockHeight;
  matrix.blockWidth = blockWidth;
  return create(__func__, matrix);
}

void mgpuCusparseLtCreate2To4SpMat(void *storage, intptr_t rows,
                                   intptr_t columns, void *values,
                                   int32_t valueType, MgpuStream) {
  createIn(__func__, storage,
           denseMatrix(Matrix::Structured, rows, columns, values, valueType));
}

void mgpuCreateCuSparseLtDnMat(void *storage, intptr_t rows, intptr_t columns,
                               void *values, int32_t valueType, MgpuStream) {
  createIn(__func__, storage,
           denseMatrix(Matrix::Dense, rows, columns, values, valueType));
}

void mgpuDestroyDnVec(void *vector, MgpuStream) { destroy(__func__, vector); }
void mgpuDestroyDnMat(void *matrix, MgpuStream) { destroy(__func__, matrix); }
void mgpuDestroySpMat(void *matrix, MgpuStream) { destroy(__func__, matrix); }

void mgpuDestroyCuSparseLtSpMat(void *storage, MgpuStream) {
  destroy(__func__, handleIn(storage));
}

void mgpuDestroyCuSparseLtDnMat(void *storage, MgpuStream) {
  destroy(__func__, handleIn(storage));
}

void mgpuSpMatGetSize(void *matrix, void *rows, void *columns, void *entries,
                      MgpuStream) {
  ScopedContext(__func__).run([&](Runtime &runtime) {
    // Compiled code goes on to allocate this much, even after a failure.
    for (void *size : {rows, columns, entries}) {
      requireNonNull(size, "a place for a size");
      *static_cast<int64_t *>(size) = 0;
    }
    const Matrix &found = runtime.matrices.get(matrix, "the matrix");
    *static_cast<int64_t *>(rows) = found.rows;
    *static_cast<int64_t *>(columns) = found.columns;
    *static_cast<int64_t *>(entries) = found.entries;
  });
}

void mgpuSetCsrPointers(void *matrix, void *rowPositions, void *columnIndices,
                        void *values, MgpuStream) {
  ScopedContext(__func__).run([&](Runtime &runtime) {
    runtime.matrices.setCsrArrays(matrix, addressOf(rowPositions),
                                  addressOf(columnIndices), addressOf(values));
  });
}
