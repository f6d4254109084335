// The same products in direct calls of cuSPARSE.

#include "Driver.h"
#include "Sparse.h"

#include <cusparse.h>
#include <stdexcept>

#define MGPU_CUSPARSE(name, ...)                                               \
  do {                                                                         \
    static const auto entry = reinterpret_cast<decltype(&(name))>(             \
        Library("libcusparse.so.12").get(#name));                              \
    if (entry(__VA_ARGS__) != CUSPARSE_STATUS_SUCCESS)                         \
      throw std::runtime_error(#name " failed");                               \
  } while (false)

namespace mgpu::bench {

static constexpr double one = 1;
static constexpr cusparseOperation_t asStored =
    CUSPARSE_OPERATION_NON_TRANSPOSE;

Loop floors::sparseProduct(SparseProblem problem) {
  enterContext();
  CUstream stream = nullptr;
  cusparseHandle_t handle = nullptr;
  MGPU_CU(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  MGPU_CUSPARSE(cusparseCreate, &handle);
  MGPU_CUSPARSE(cusparseSetStream, handle, stream);
  DeviceAccess device{[](size_t bytes) {
                        CUdeviceptr block = 0;
                        MGPU_CU(cuMemAlloc, &block, bytes);
                        return reinterpret_cast<void *>(block);
                      },
                      [stream](void *to, const void *from, size_t bytes) {
                        enterContext();
                        MGPU_CU(cuMemcpyAsync, CUdeviceptr(to),
                                CUdeviceptr(from), bytes, stream);
                        MGPU_CU(cuStreamSynchronize, stream);
                      }};
  Loop loop = makeSparseLoop(
      problem, device,
      [&](const SparseArrays &arrays) -> std::function<void()> {
        auto [rows, width] = problem;
        cusparseSpMatDescr_t a = nullptr;
        MGPU_CUSPARSE(cusparseCreateCsr, &a, rows, rows, problem.entries(),
                      arrays.positions, arrays.columns, arrays.values,
                      CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                      CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
        size_t bytes = 0;
        if (width == 1) {
          cusparseDnVecDescr_t x = nullptr, y = nullptr;
          MGPU_CUSPARSE(cusparseCreateDnVec, &x, rows, arrays.x, CUDA_R_64F);
          MGPU_CUSPARSE(cusparseCreateDnVec, &y, rows, arrays.y, CUDA_R_64F);
          MGPU_CUSPARSE(cusparseSpMV_bufferSize, handle, asStored, &one, a, x,
                        &one, y, CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, &bytes);
          return [=, buffer = device.allocate(1 + bytes)] {
            MGPU_CUSPARSE(cusparseSpMV, handle, asStored, &one, a, x, &one, y,
                          CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, buffer);
            MGPU_CU(cuStreamSynchronize, stream);
          };
        }
        cusparseDnMatDescr_t x = nullptr, y = nullptr;
        MGPU_CUSPARSE(cusparseCreateDnMat, &x, rows, width, width, arrays.x,
                      CUDA_R_64F, CUSPARSE_ORDER_ROW);
        MGPU_CUSPARSE(cusparseCreateDnMat, &y, rows, width, width, arrays.y,
                      CUDA_R_64F, CUSPARSE_ORDER_ROW);
        MGPU_CUSPARSE(cusparseSpMM_bufferSize, handle, asStored, asStored, &one,
                      a, x, &one, y, CUDA_R_64F, CUSPARSE_SPMM_ALG_DEFAULT,
                      &bytes);
        return [=, buffer = device.allocate(1 + bytes)] {
          MGPU_CUSPARSE(cusparseSpMM, handle, asStored, asStored, &one, a, x,
                        &one, y, CUDA_R_64F, CUSPARSE_SPMM_ALG_DEFAULT, buffer);
          MGPU_CU(cuStreamSynchronize, stream);
        };
      });
  return {[run = loop.run](size_t count) {
            enterContext();
            return run(count);
          },
          loop.check};
}

} // namespace mgpu::bench
