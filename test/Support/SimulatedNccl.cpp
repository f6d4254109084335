// Stands in for NCCL and RCCL on the simulated drivers, for one rank. It has
// the real header's signatures and numbers, and prints each call. An all-reduce
// of 13 elements blocks until the communicator is aborted, and one of 14 fails.

#include "Driver.h"

#include <atomic>
#include <cstdio>
#include <nccl.h>
#include <thread>

namespace {

std::atomic<bool> isAborted = false;
const void *sent = nullptr;

ncclResult_t copy(void *to, const void *from, size_t bytes,
                  cudaStream_t stream) {
  void *function = nullptr;
  mgpu::test::getProcAddress("cuMemcpyAsync", &function, 12000);
  return reinterpret_cast<decltype(&cuMemcpyAsync)>(function)(
             reinterpret_cast<CUdeviceptr>(to),
             reinterpret_cast<CUdeviceptr>(from), bytes, stream) == CUDA_SUCCESS
             ? ncclSuccess
             : ncclUnhandledCudaError;
}

ncclResult_t reduce(const char *name, const void *from, void *to, size_t count,
                    ncclDataType_t type, ncclRedOp_t operation,
                    cudaStream_t stream) {
  const struct {
    ncclDataType_t type;
    const char *name;
    size_t bytes;
  } types[] = {{ncclInt8, "int8", 1},       {ncclUint8, "uint8", 1},
               {ncclInt32, "int32", 4},     {ncclUint32, "uint32", 4},
               {ncclInt64, "int64", 8},     {ncclUint64, "uint64", 8},
               {ncclFloat16, "float16", 2}, {ncclBfloat16, "bfloat16", 2},
               {ncclFloat32, "float32", 4}, {ncclFloat64, "float64", 8}};
  for (const auto &one : types) {
    if (one.type != type)
      continue;
    std::printf("%s %zu %s %s\n", name, count, one.name,
                operation == ncclSum    ? "sum"
                : operation == ncclProd ? "prod"
                : operation == ncclMin  ? "min"
                : operation == ncclMax  ? "max"
                                        : "?");
    while (count == 13 && !isAborted)
      std::this_thread::yield();
    return count == 13 || count == 14
               ? ncclSystemError
               : copy(to, from, count * one.bytes, stream);
  }
  return ncclInvalidArgument;
}

} // namespace

const char *ncclGetErrorString(ncclResult_t) { return "it failed"; }
const char *ncclGetLastError(ncclComm_t) { return ""; }
ncclResult_t ncclGroupStart() { return ncclSuccess; }
ncclResult_t ncclGroupEnd() { return ncclSuccess; }

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
  *id = {"simulated"};
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int size, ncclUniqueId, int) {
  *comm = reinterpret_cast<ncclComm_t>(&isAborted);
  return size == 1 ? ncclSuccess : ncclInvalidUsage;
}

ncclResult_t ncclCommSplit(ncclComm_t comm, int color, int, ncclComm_t *part,
                           ncclConfig_t *) {
  *part = color == NCCL_SPLIT_NOCOLOR ? nullptr : comm;
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t) {
  std::puts("ncclCommDestroy");
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t) {
  std::puts("ncclCommAbort");
  isAborted = true;
  return ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t, ncclResult_t *result) {
  return *result = ncclSuccess;
}

ncclResult_t ncclCommCount(ncclComm_t, int *size) {
  *size = 1;
  return ncclSuccess;
}

ncclResult_t ncclCommUserRank(ncclComm_t, int *rank) {
  *rank = 0;
  return ncclSuccess;
}

ncclResult_t ncclCommCuDevice(ncclComm_t, int *device) {
  *device = 0;
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void *from, void *to, size_t count,
                           ncclDataType_t type, ncclRedOp_t operation,
                           ncclComm_t, cudaStream_t stream) {
  return reduce(__func__, from, to, count, type, operation, stream);
}

ncclResult_t ncclReduceScatter(const void *from, void *to, size_t count,
                               ncclDataType_t type, ncclRedOp_t operation,
                               ncclComm_t, cudaStream_t stream) {
  return reduce(__func__, from, to, count, type, operation, stream);
}

// mgpu moves bytes with the rest.

ncclResult_t ncclAllGather(const void *from, void *to, size_t count,
                           ncclDataType_t, ncclComm_t, cudaStream_t stream) {
  return copy(to, from, count, stream);
}

ncclResult_t ncclBroadcast(const void *from, void *to, size_t count,
                           ncclDataType_t, int, ncclComm_t,
                           cudaStream_t stream) {
  return copy(to, from, count, stream);
}

ncclResult_t ncclSend(const void *from, size_t, ncclDataType_t, int, ncclComm_t,
                      cudaStream_t) {
  sent = from;
  return ncclSuccess;
}

ncclResult_t ncclRecv(void *to, size_t count, ncclDataType_t, int, ncclComm_t,
                      cudaStream_t stream) {
  return copy(to, sent, count, stream);
}
