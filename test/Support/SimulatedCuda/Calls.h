// The table behind cuGetProcAddress, and what happens around every call.

#ifndef MGPU_TEST_SUPPORT_SIMULATEDCUDA_CALLS_H
#define MGPU_TEST_SUPPORT_SIMULATEDCUDA_CALLS_H

#include "Support/SimulatedCuda/State.h"

#include <cudaTypedefs.h>

/// Defines a driver function with the signature that it has had since
/// `version`. The body runs under the driver's lock, and fails by `require`. It
/// returns nothing, or a CUresult if some error is too common to throw.
#define DRIVER_CALL(Result, name, version, ...)                                \
  static Result name##Body(__VA_ARGS__);                                       \
  [[maybe_unused]] static const bool name##Added =                             \
      addCall<PFN_##name##_v##version, name##Body>(#name, version);            \
  static Result name##Body(__VA_ARGS__)

namespace mgpu::test::cuda {

struct Call {
  const char *name;
  int version;
  void *address;
  bool needsInit;
  uint64_t count = 0;
};

struct CallTable {
  std::map<std::string_view, Call> byName;

  /// The failure that a test asked for.
  struct {
    const Call *target = nullptr;
    uint64_t countdown = 0;
    CUresult result = CUDA_SUCCESS;
    const char *hit = nullptr;
  } injection;
};

CallTable &callTable();

Call &registerCall(const char *name, int version, void *address);

/// Counts a call, and gives the error that stops it from running, if any.
CUresult admit(Call &call);

template <auto Body>
Call *callOf = nullptr;

template <typename Pointer, auto Body>
bool addCall(const char *name, int version) {
  Pointer entry = [](auto... arguments) -> CUresult {
    std::lock_guard lock(state().mutex);
    if (CUresult refusal = admit(*callOf<Body>))
      return refusal;
    try {
      if constexpr (std::is_void_v<decltype(Body(arguments...))>) {
        Body(arguments...);
        return CUDA_SUCCESS;
      } else {
        return Body(arguments...);
      }
    } catch (const Failure &failure) {
      return failure.result;
    }
  };
  callOf<Body> = &registerCall(name, version, reinterpret_cast<void *>(entry));
  return true;
}

} // namespace mgpu::test::cuda

#endif
