/* Sparse linear algebra: cuSPARSE on a GPU, and mgpu's own loops on the CPU
   device. Each product adds to its destination, and runs on its stream.

   Value types are those of CUDA's cudaDataType. Index types are 1 for 16 bits,
   2 for 32 and 3 for 64. Modes are 0 for none, 1 to transpose and 2 for the
   conjugate transpose. Dense matrices, and the blocks of BSR, are row-major.

   A descriptor only points at its arrays. It works on every device, and may be
   destroyed while work that uses it is queued. The functions that make and
   destroy descriptors queue nothing, and ignore their stream. */

#ifndef MGPU_SPARSE_H
#define MGPU_SPARSE_H

#include "mgpu/Types.h"

/* Optional: they load the library for the thread's device now, and not at the
   first product. What they set up is kept, so the other two do nothing. */
MGPU_API void mgpuCreateSparseEnv(void);
MGPU_API void mgpuCreateSparseLtEnv(void);
MGPU_API void mgpuDestroySparseEnv(void);
MGPU_API void mgpuDestroySparseLtEnv(void);

MGPU_API void *mgpuCreateDnVec(intptr_t size, void *values, int32_t valueType,
                               MgpuStream stream);
MGPU_API void mgpuDestroyDnVec(void *vector, MgpuStream stream);
MGPU_API void *mgpuCreateDnMat(intptr_t rows, intptr_t columns, void *values,
                               int32_t valueType, MgpuStream stream);
MGPU_API void mgpuDestroyDnMat(void *matrix, MgpuStream stream);

/* The entries of both kinds of COO are sorted by row. */
MGPU_API void *mgpuCreateCoo(intptr_t rows, intptr_t columns, intptr_t entries,
                             void *rowIndices, void *columnIndices,
                             void *values, int32_t indexType, int32_t valueType,
                             MgpuStream stream);
/* `indices` holds each entry's row and then its column. */
MGPU_API void *mgpuCreateCooAoS(intptr_t rows, intptr_t columns,
                                intptr_t entries, void *indices, void *values,
                                int32_t indexType, int32_t valueType,
                                MgpuStream stream);
MGPU_API void *mgpuCreateCsr(intptr_t rows, intptr_t columns, intptr_t entries,
                             void *rowPositions, void *columnIndices,
                             void *values, int32_t positionType,
                             int32_t indexType, int32_t valueType,
                             MgpuStream stream);
MGPU_API void *mgpuCreateCsc(intptr_t rows, intptr_t columns, intptr_t entries,
                             void *columnPositions, void *rowIndices,
                             void *values, int32_t positionType,
                             int32_t indexType, int32_t valueType,
                             MgpuStream stream);
/* The first three count blocks. */
MGPU_API void *mgpuCreateBsr(intptr_t rows, intptr_t columns, intptr_t entries,
                             intptr_t blockHeight, intptr_t blockWidth,
                             void *rowPositions, void *columnIndices,
                             void *values, int32_t positionType,
                             int32_t indexType, int32_t valueType,
                             MgpuStream stream);
MGPU_API void mgpuDestroySpMat(void *matrix, MgpuStream stream);

/* Writes three int64_t, which count blocks for BSR. */
MGPU_API void mgpuSpMatGetSize(void *matrix, void *rows, void *columns,
                               void *entries, MgpuStream stream);
MGPU_API void mgpuSetCsrPointers(void *matrix, void *rowPositions,
                                 void *columnIndices, void *values,
                                 MgpuStream stream);

/* y += A x. `buffer` is device memory of the size that the first one gives. */
MGPU_API intptr_t mgpuSpMVBufferSize(int32_t modeA, void *a, void *x, void *y,
                                     int32_t computeType, MgpuStream stream);
MGPU_API void mgpuSpMV(int32_t modeA, void *a, void *x, void *y,
                       int32_t computeType, void *buffer, MgpuStream stream);

/* C += A B, for a sparse A. */
MGPU_API intptr_t mgpuSpMMBufferSize(int32_t modeA, int32_t modeB, void *a,
                                     void *b, void *c, int32_t computeType,
                                     MgpuStream stream);
MGPU_API void mgpuSpMM(int32_t modeA, int32_t modeB, void *a, void *b, void *c,
                       int32_t computeType, void *buffer, MgpuStream stream);

/* C += A B, at the entries of a sparse C. */
MGPU_API intptr_t mgpuSDDMMBufferSize(int32_t modeA, int32_t modeB, void *a,
                                      void *b, void *c, int32_t computeType,
                                      MgpuStream stream);
MGPU_API void mgpuSDDMM(int32_t modeA, int32_t modeB, void *a, void *b, void *c,
                        int32_t computeType, void *buffer, MgpuStream stream);

/* C = A B, for three CSR matrices. Call WorkEstimation and then Compute, each
   first with no buffer, to get a size, and then with a buffer of that size. The
   host may wait for the stream. Then mgpuSpMatGetSize gives the entries of C,
   mgpuSetCsrPointers takes arrays for them, and Copy fills those. */
MGPU_API void *mgpuSpGEMMCreateDescr(MgpuStream stream);
MGPU_API void mgpuSpGEMMDestroyDescr(void *product, MgpuStream stream);
MGPU_API intptr_t mgpuSpGEMMWorkEstimation(void *product, int32_t modeA,
                                           int32_t modeB, void *a, void *b,
                                           void *c, int32_t computeType,
                                           intptr_t bufferBytes, void *buffer,
                                           MgpuStream stream);
MGPU_API intptr_t mgpuSpGEMMCompute(void *product, int32_t modeA, int32_t modeB,
                                    void *a, void *b, void *c,
                                    int32_t computeType, intptr_t bufferBytes,
                                    void *buffer, MgpuStream stream);
MGPU_API void mgpuSpGEMMCopy(void *product, int32_t modeA, int32_t modeB,
                             void *a, void *b, void *c, int32_t computeType,
                             MgpuStream stream);

/* C += A B through cuSPARSELt, for an A that is stored densely and has at most
   two entries in each four. Here the caller provides each descriptor's storage,
   of which mgpu uses the size of a pointer. */
MGPU_API void mgpuCusparseLtCreate2To4SpMat(void *storage, intptr_t rows,
                                            intptr_t columns, void *values,
                                            int32_t valueType,
                                            MgpuStream stream);
MGPU_API void mgpuDestroyCuSparseLtSpMat(void *storage, MgpuStream stream);
MGPU_API void mgpuCreateCuSparseLtDnMat(void *storage, intptr_t rows,
                                        intptr_t columns, void *values,
                                        int32_t valueType, MgpuStream stream);
MGPU_API void mgpuDestroyCuSparseLtDnMat(void *storage, MgpuStream stream);

/* Plans the product, and writes the sizes of its three buffers as size_t.
   `computeType` is 0 for floating point and 1 for integers. If `prune` is 1 or
   2, the smaller two of each four in A are zeroed; 2 also waits to check it. */
MGPU_API void mgpuCuSparseLtSpMMBufferSize(void *sizes, int32_t modeA,
                                           int32_t modeB, void *a, void *b,
                                           void *c, int32_t computeType,
                                           int32_t prune, MgpuStream stream);
/* Runs the product last planned for A, as often as it is called. */
MGPU_API void mgpuCuSparseLtSpMM(void *a, void *b, void *c, void *workspace,
                                 void *compressed, void *compressionBuffer,
                                 MgpuStream stream);

#endif
