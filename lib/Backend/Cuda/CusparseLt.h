// cuSPARSELt, loaded on first use. It is declared here, and not taken from its
// header, because the sizes of its objects change from version to version under
// one file name, and one build must work with each.

#ifndef MGPU_BACKEND_CUDA_CUSPARSELT_H
#define MGPU_BACKEND_CUDA_CUSPARSELT_H

#include "Backend/Cuda/Cusparse.h"

#define MGPU_CUSPARSELT_CALL(function, ...)                                    \
  checkStatus(CusparseLt::get().function(__VA_ARGS__), "cuSPARSELt", #function)

namespace mgpu::backend::cuda {

struct CusparseLt {
  /// Any of its opaque objects. They have 512 bytes in 0.8 and 0.10, and had up
  /// to 13 KiB before. They hold pointers to each other, so they never move.
  struct alignas(128) Object {
    Object() = default;
    Object(const Object &) = delete;

    char bytes[16384] = {};
  };

  enum ComputeType { ComputeI32 = 0, ComputeF32 = 2 };
  enum Sparsity { HalfSparse = 0 };
  enum Algorithm { DefaultAlgorithm = 0 };
  enum Pruning { PruneStrips = 1 };

  static const CusparseLt &get() {
    static const CusparseLt loaded;
    return loaded;
  }

  SharedLibrary library{libraries::cusparseLt};

  using In = const Object *;
  using Out = Object *;

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a member.
#define MGPU_FUNCTION(name, ...)                                               \
  cusparseStatus_t (*name)(__VA_ARGS__) =                                      \
      library.require<cusparseStatus_t(__VA_ARGS__)>(#name)
  // NOLINTEND(bugprone-macro-parentheses)
  MGPU_FUNCTION(cusparseLtGetProperty, libraryPropertyType, int *value);
  MGPU_FUNCTION(cusparseLtInit, Out handle);
  MGPU_FUNCTION(cusparseLtDenseDescriptorInit, In handle, Out matrix,
                int64_t rows, int64_t columns, int64_t pitch,
                uint32_t alignment, cudaDataType, cusparseOrder_t);
  MGPU_FUNCTION(cusparseLtStructuredDescriptorInit, In handle, Out matrix,
                int64_t rows, int64_t columns, int64_t pitch,
                uint32_t alignment, cudaDataType, cusparseOrder_t, Sparsity);
  MGPU_FUNCTION(cusparseLtMatDescriptorDestroy, In matrix);
  MGPU_FUNCTION(cusparseLtMatmulDescriptorInit, In handle, Out product,
                cusparseOperation_t modeA, cusparseOperation_t modeB, In a,
                In b, In c, In d, ComputeType);
  MGPU_FUNCTION(cusparseLtMatmulAlgSelectionInit, In handle, Out selection,
                In product, Algorithm);
  MGPU_FUNCTION(cusparseLtMatmulAlgSelectionDestroy, In selection);
  MGPU_FUNCTION(cusparseLtMatmulPlanInit, In handle, Out plan, In product,
                In selection);
  MGPU_FUNCTION(cusparseLtMatmulPlanDestroy, In plan);
  MGPU_FUNCTION(cusparseLtMatmulGetWorkspace, In handle, In plan,
                size_t *bytes);
  MGPU_FUNCTION(cusparseLtSpMMACompressedSize, In handle, In plan,
                size_t *compressedBytes, size_t *bufferBytes);
  MGPU_FUNCTION(cusparseLtSpMMAPrune, In handle, In product, const void *in,
                void *out, Pruning, cudaStream_t);
  MGPU_FUNCTION(cusparseLtSpMMAPruneCheck, In handle, In product,
                const void *in, void *verdict, cudaStream_t);
  MGPU_FUNCTION(cusparseLtSpMMACompress, In handle, In plan, const void *dense,
                void *compressed, void *buffer, cudaStream_t);
  MGPU_FUNCTION(cusparseLtMatmul, In handle, In plan, const void *alpha,
                const void *a, const void *b, const void *beta, const void *c,
                void *d, void *workspace, cudaStream_t *streams,
                int32_t streamCount);
#undef MGPU_FUNCTION
};

} // namespace mgpu::backend::cuda

#endif
