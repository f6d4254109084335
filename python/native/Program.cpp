#include "Program.h"

#include "mgpu/Device.h"
#include "mgpu/Stream.h"

#include <pthread.h>

namespace mgpu::python {

/// A fault drops all of the CPU device's work, so calls there take turns.
static std::mutex &cpuMutex() {
  static std::mutex mutex;
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { std::construct_at(&mutex); });
  return mutex;
}

StreamScope::StreamScope(const Program &program,
                         std::optional<MgpuStream> given)
    : program(program) {
  if (program.isOnCpu())
    turn = std::unique_lock(cpuMutex());
  if (const MgpuDeviceInfo *usual =
          given ? nullptr : mgpuGetDeviceInfo(MGPU_THREAD_DEVICE)) {
    mgpuSetDefaultDevice(program.device.ordinal);
    own = mgpuStreamCreate();
    mgpuSetDefaultDevice(usual->ordinal);
  }
  mgpuStreamPush(given.value_or(own));
}

StreamScope::~StreamScope() {
  mgpuStreamPop();
  if (own)
    mgpuStreamDestroy(own);
}

void StreamScope::settle() const {
  hosting::unwind();
  mgpuStreamSynchronize(/*stream=*/nullptr);
  // Tasks have streams of their own.
  if (program.hasThreads)
    mgpuDeviceSynchronize();
  if (program.isOnCpu())
    hosting::recover(program.device.ordinal);
}

static dlpack::Device describeDevice(int ordinal) {
  const ErrorScope errors;
  const MgpuDeviceInfo *info = mgpuGetDeviceInfo(ordinal);
  errors.check();
  const std::string_view backend = info->backend;
  return {backend == "cuda"  ? dlpack::Cuda
          : backend == "hip" ? dlpack::Rocm
                             : dlpack::Cpu,
          ordinal};
}

Program::Program(const nb::bytes &object, size_t functionCount,
                 const std::vector<std::string> &libraries, int ordinal,
                 bool keepsMemory, bool hasThreads)
    : device(describeDevice(ordinal)), keepsMemory(keepsMemory),
      hasThreads(hasThreads) {
  const std::string_view bytes(object.c_str(), object.size());
  const WithoutGil withoutGil;
  jit = std::make_unique<compiler::Jit>(bytes, functionCount, libraries,
                                        programDefinitions());
  ErrorScope errors;
  const StreamScope scope(*this, std::nullopt);
  try {
    errors.run(jit->construct);
    mgpuStreamSynchronize(/*stream=*/nullptr);
    errors.check();
  } catch (const std::runtime_error &) {
    scope.settle();
    unload();
    throw;
  }
}

void Program::unload() noexcept {
  // Its failures are the device's, which the next call reports.
  hosting::runGuarded([&] { jit->destroy(); });
}

Program::~Program() {
  const WithoutGil withoutGil;
  const ErrorScope ignored;
  const StreamScope scope(*this, std::nullopt);
  // A callback may still be running its code.
  if (hasThreads)
    mgpuDeviceSynchronize();
  unload();
}

} // namespace mgpu::python
