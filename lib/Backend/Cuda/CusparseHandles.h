// A device's handles of cuSPARSE. Thread safe.

#ifndef MGPU_BACKEND_CUDA_CUSPARSEHANDLES_H
#define MGPU_BACKEND_CUDA_CUSPARSEHANDLES_H

#include "Backend/Cuda/Context.h"
#include "Backend/Cuda/Cusparse.h"
#include "Support/Mutex.h"

#include <vector>

namespace mgpu::backend::cuda {

/// A handle holds its stream, so each call in progress needs its own. They are
/// never destroyed, which would wait for the device.
class CusparseHandles {
public:
  explicit CusparseHandles(const Context &context) : context(context) {}

  template <typename Use>
  void borrow(Stream stream, Use use) {
    context.enter();
    auto giveBack = [this](cusparseHandle_t handle) {
      Lock lock(mutex);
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
    if (Lock lock(mutex); !idle.empty()) {
      handle = idle.back();
      idle.pop_back();
    }
    if (!handle)
      MGPU_CUSPARSE_CALL(cusparseCreate, &handle);
    return handle;
  }

  SpinLock mutex;
  std::vector<cusparseHandle_t> idle ABSL_GUARDED_BY(mutex);
};

} // namespace mgpu::backend::cuda

#endif
