#include "Support/SimulatedCuda/Calls.h"

#include <cstdio>

using namespace mgpu::test;
using namespace mgpu::test::cuda;

static thread_local const char *currentCall = "simulator";

State &cuda::state() {
  static State *const instance = new State;
  return *instance;
}

CallTable &cuda::callTable() {
  static CallTable *const instance = new CallTable;
  return *instance;
}

void *cuda::newHandle() {
  // Aligned like a heap pointer, but not an address that can be read.
  static uintptr_t last = uintptr_t{0x51} << 48;
  return reinterpret_cast<void *>(last += 64);
}

void cuda::recordViolation(const std::string &what) {
  if (++state().violations <= 10)
    std::fprintf(stderr, "simulated CUDA: violation: %s: %s\n", currentCall,
                 what.c_str());
}

void cuda::violate(CUresult result, const std::string &what) {
  recordViolation(what);
  throw Failure{result};
}

Call &cuda::registerCall(const char *name, int version, void *address) {
  std::string_view key = name;
  bool needsInit = key != "cuInit" && key != "cuDriverGetVersion" &&
                   !key.starts_with("cuGetError");
  return callTable().byName[key] = {name, version, address, needsInit};
}

CUresult cuda::admit(Call &call) {
  currentCall = call.name;
  ++call.count;
  if (state().phase == State::Deinitialized)
    return CUDA_ERROR_DEINITIALIZED;

  auto &injection = callTable().injection;
  bool counted =
      injection.countdown && (!injection.target || injection.target == &call);
  if (counted && --injection.countdown == 0) {
    injection.hit = call.name;
    return injection.result;
  }
  if (call.needsInit && state().phase != State::Ready)
    return CUDA_ERROR_NOT_INITIALIZED;
  return CUDA_SUCCESS;
}

/// Whether a real driver would hand out a later signature than is simulated.
static bool isSuperseded(std::string_view name, int version) {
  return (name == "cuMemPrefetchAsync" && version >= 12020) ||
         (name == "cuStreamGetCtx" && version >= 12050) ||
         (name == "cuCtxGetDevice" && version >= 13000) ||
         (name == "cuCtxSynchronize" && version >= 13000);
}

extern "C" [[gnu::visibility("default")]] CUresult
cuGetProcAddress_v2(const char *symbol, void **pfn, int cudaVersion, cuuint64_t,
                    CUdriverProcAddressQueryResult *symbolStatus) {
  std::lock_guard lock(state().mutex);
  currentCall = "cuGetProcAddress";
  if (state().phase == State::Deinitialized)
    return CUDA_ERROR_DEINITIALIZED;
  if (!symbol || !pfn)
    return CUDA_ERROR_INVALID_VALUE;

  *pfn = nullptr;
  CUdriverProcAddressQueryResult status = CU_GET_PROC_ADDRESS_SUCCESS;
  auto found = callTable().byName.find(symbol);
  if (found == callTable().byName.end() ||
      found->second.version > driverVersion()) {
    status = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  } else if (found->second.version > cudaVersion) {
    status = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
  } else if (isSuperseded(symbol, cudaVersion)) {
    recordViolation(std::string(symbol) + " has another signature in " +
                    std::to_string(cudaVersion));
    status = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  } else {
    *pfn = found->second.address;
  }
  if (symbolStatus)
    *symbolStatus = status;
  return CUDA_SUCCESS;
}
