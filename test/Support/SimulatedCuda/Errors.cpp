// Names and descriptions of the errors that tests meet or inject.

#include "Support/SimulatedCuda/Calls.h"

using namespace mgpu::test::cuda;

namespace {
struct ErrorText {
  CUresult result;
  const char *name, *description;
};
} // namespace

#define ERROR(name, description)                                               \
  {CUDA_ERROR_##name, "CUDA_ERROR_" #name, description}

constexpr ErrorText errors[] = {
    {CUDA_SUCCESS, "CUDA_SUCCESS", "no error"},
    ERROR(INVALID_VALUE, "invalid argument"),
    ERROR(OUT_OF_MEMORY, "out of memory"),
    ERROR(NOT_INITIALIZED, "initialization error"),
    ERROR(DEINITIALIZED, "driver shutting down"),
    ERROR(NO_DEVICE, "no CUDA-capable device is detected"),
    ERROR(INVALID_DEVICE, "invalid device ordinal"),
    ERROR(INVALID_IMAGE, "device kernel image is invalid"),
    ERROR(INVALID_CONTEXT, "invalid device context"),
    ERROR(NO_BINARY_FOR_GPU,
          "no kernel image is available for execution on the device"),
    ERROR(PEER_ACCESS_UNSUPPORTED, "peer access is not supported"),
    ERROR(OPERATING_SYSTEM, "OS call failed"),
    ERROR(INVALID_PTX, "a PTX JIT compilation failed"),
    ERROR(UNSUPPORTED_PTX_VERSION, "unsupported PTX version"),
    ERROR(INVALID_HANDLE, "invalid resource handle"),
    ERROR(ILLEGAL_STATE, "the operation is not legal in this state"),
    ERROR(NOT_FOUND, "named symbol not found"),
    ERROR(NOT_READY, "device not ready"),
    ERROR(ILLEGAL_ADDRESS, "an illegal memory access was encountered"),
    ERROR(LAUNCH_OUT_OF_RESOURCES, "too many resources requested for launch"),
    ERROR(LAUNCH_TIMEOUT, "the launch timed out and was terminated"),
    ERROR(CONTEXT_IS_DESTROYED, "context is destroyed"),
    ERROR(ASSERT, "device-side assert triggered"),
    ERROR(HOST_MEMORY_ALREADY_REGISTERED,
          "part or all of the requested memory range is already mapped"),
    ERROR(HOST_MEMORY_NOT_REGISTERED,
          "pointer does not correspond to a registered memory region"),
    ERROR(ILLEGAL_INSTRUCTION, "an illegal instruction was encountered"),
    ERROR(MISALIGNED_ADDRESS, "misaligned address"),
    ERROR(LAUNCH_FAILED, "unspecified launch failure"),
    ERROR(COOPERATIVE_LAUNCH_TOO_LARGE,
          "too many blocks in cooperative launch"),
    ERROR(NOT_PERMITTED, "operation not permitted"),
    ERROR(NOT_SUPPORTED, "operation not supported"),
    ERROR(STREAM_CAPTURE_UNSUPPORTED,
          "operation not permitted when stream is capturing"),
    ERROR(STREAM_CAPTURE_INVALIDATED,
          "operation failed due to a previous error during capture"),
    ERROR(INVALID_CLUSTER_SIZE, "invalid cluster size"),
    {CUresult(226), "CUDA_ERROR_CONTAINED",
     "invalid access of peer GPU memory"},
    {CUresult(721), "CUDA_ERROR_TENSOR_MEMORY_LEAK",
     "tensor memory not completely freed"},
    ERROR(UNKNOWN, "unknown error"),
};

static const ErrorText &textOf(CUresult result) {
  for (const ErrorText &error : errors)
    if (error.result == result)
      return error;
  throw Failure{CUDA_ERROR_INVALID_VALUE};
}

DRIVER_CALL(void, cuGetErrorName, 6000, CUresult result, const char **name) {
  *name = nullptr;
  *name = textOf(result).name;
}

DRIVER_CALL(void, cuGetErrorString, 6000, CUresult result, const char **text) {
  *text = nullptr;
  *text = textOf(result).description;
}
