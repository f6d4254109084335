#include "Backend/Cuda/Driver.h"

#include "Backend/Libraries.h"

#include <dlfcn.h>

namespace mgpu::backend::cuda {

static constexpr int oldestDriver = 12000;

static Failure failureOf(CUresult result) {
  // By number, since CUDA 12.0's header has neither.
  constexpr int contained = 226, tensorMemoryLeak = 721;
  if (int code = result; code == contained || code == tensorMemoryLeak)
    return Failure::KernelFault;
  switch (result) {
  case CUDA_ERROR_OUT_OF_MEMORY:
    return Failure::OutOfMemory;
  case CUDA_ERROR_CONTEXT_IS_DESTROYED:
  case CUDA_ERROR_INVALID_HANDLE:
    return Failure::InvalidHandle;
  case CUDA_ERROR_ASSERT:
  case CUDA_ERROR_HARDWARE_STACK_ERROR:
  case CUDA_ERROR_ILLEGAL_ADDRESS:
  case CUDA_ERROR_ILLEGAL_INSTRUCTION:
  case CUDA_ERROR_INVALID_ADDRESS_SPACE:
  case CUDA_ERROR_INVALID_PC:
  case CUDA_ERROR_LAUNCH_FAILED:
  case CUDA_ERROR_LAUNCH_TIMEOUT:
  case CUDA_ERROR_MISALIGNED_ADDRESS:
    return Failure::KernelFault;
  default:
    return Failure::Driver;
  }
}

void Driver::raise(CUresult result, const char *function) const {
  if (result == CUDA_ERROR_DEINITIALIZED)
    fail(Failure::DriverGone,
         "the process is exiting and the CUDA driver has shut down");
  const char *name = nullptr;
  const char *meaning = nullptr;
  cuGetErrorName(result, &name);
  cuGetErrorString(result, &meaning);
  std::string cause = name && meaning
                          ? concat(meaning, " (", name, ")")
                          : concat("CUDA error ", static_cast<int>(result));
  Failure failure = failureOf(result);
  if (failure == Failure::KernelFault)
    fail(failure, cause);
  fail(failure, function, " failed: ", cause);
}

Driver::Driver() {
  void *library = dlopen(libraries::cudaDriver.file, RTLD_NOW | RTLD_LOCAL);
  if (!library)
    fail(Failure::Unavailable, "no NVIDIA driver was found (", dlerror(), "); ",
         libraries::cudaDriver.mend);
  auto getProcAddress = reinterpret_cast<PFN_cuGetProcAddress_v12000>(
      dlsym(library, "cuGetProcAddress_v2"));
  if (!getProcAddress)
    fail(Failure::Unavailable,
         "the NVIDIA driver is too old; mgpu needs one for CUDA 12 or later");

  auto resolve = [&](const char *name, int version) {
    void *function = nullptr;
    CUresult result = getProcAddress(
        name, &function, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr);
    if (result == CUDA_ERROR_DEINITIALIZED)
      raise(result, "cuGetProcAddress");
    if (result == CUDA_ERROR_STUB_LIBRARY)
      fail(Failure::Unavailable, libraries::cudaDriver.file,
           " is the CUDA toolkit's stub, not a driver; take the "
           "stubs folder out of LD_LIBRARY_PATH");
    if (!function && version <= oldestDriver)
      fail(Failure::Unavailable, "the NVIDIA driver lacks ", name,
           "; mgpu needs one for CUDA 12 or later");
    return function;
  };
#define MGPU_RESOLVE(name, version)                                            \
  name = reinterpret_cast<decltype(name)>(resolve(#name, version));
  MGPU_CUDA_FUNCTIONS(MGPU_RESOLVE)
  MGPU_RESOLVE(cuCtxRecordEvent, 12050)
#undef MGPU_RESOLVE

  try {
    MGPU_CUDA_CALL(*this, cuInit, /*flags=*/0);
  } catch (const Error &error) {
    if (error.failure == Failure::DriverGone)
      throw;
    fail(Failure::Unavailable, "the NVIDIA driver cannot start: ", error.what(),
         "; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  }
}

} // namespace mgpu::backend::cuda
