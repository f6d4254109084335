#include "Backend/Hip/Device.h"

namespace mgpu::backend::hip {
namespace {

class HipModule final : public Module {
public:
  HipModule(const Context &context, const Image &image)
      : context(context), object(readCodeObject(image.bytes)) {
    mayHaveGlobals = object.mayHaveGlobals;
    mayPrint = object.mayPrint;
    for (const auto &[name, sizes] : object.kernels)
      kernelNames.push_back(name);

    // Only HIP knows which chips a generic target covers.
    std::string chip = chipOf(object.target);
    if (!chip.empty() && !chip.ends_with("-generic") &&
        chip != chipOf(context.target))
      reject("the image has no code for this GPU");
    switch (hipError_t result = context.enter().hipModuleLoadData(
                &handle, image.bytes.data())) {
    case hipErrorInvalidImage:
    case hipErrorInvalidKernelFile:
    case hipErrorNoBinaryForGpu:
    case hipErrorSharedObjectInitFailed:
      context.driver.forget(result);
      reject("HIP cannot load the image, which has other features, is corrupt, "
             "or has a newer code object version than this ROCm takes");
    default:
      context.driver.check(result, "hipModuleLoadData");
    }
  }

  ~HipModule() override {
    // hipModuleUnload does not wait for the kernels whose code it frees.
    cleanUp([&] { MGPU_HIP_CALL(context.enter(), hipDeviceSynchronize); });
    cleanUp([&] { MGPU_HIP_CALL(context.enter(), hipModuleUnload, handle); });
  }

  std::unique_ptr<Kernel> kernel(const std::string &name) override {
    hipFunction_t function = nullptr;
    if (name.empty() ||
        !context.driver.check(context.enter().hipModuleGetFunction(
                                  &function, handle, name.c_str()),
                              "hipModuleGetFunction", hipErrorNotFound))
      return nullptr;
    std::unique_ptr<Kernel> made = makeKernel(context, function);
    if (auto listed = object.kernels.find(name); listed != object.kernels.end())
      made->paramSizes = listed->second;
    return made;
  }

  std::optional<Range> global(const std::string &name) override {
    hipDeviceptr_t address = nullptr;
    size_t bytes = 0;
    if (name.empty() ||
        !context.driver.check(context.enter().hipModuleGetGlobal(
                                  &address, &bytes, handle, name.c_str()),
                              "hipModuleGetGlobal", hipErrorNotFound))
      return std::nullopt;
    return Range{addressOf(address), addressOf(address) + bytes};
  }

  /// Machine code does not show what a kernel touches.
  std::set<std::string> selfContainedKernels() override { return {}; }

private:
  [[noreturn]] void reject(const char *cause) const {
    fail(Failure::InvalidImage, cause, " (the image is for ",
         object.target.empty() ? "an unknown chip" : object.target,
         ", and the device is ", context.target,
         "); compile with chip=", chipOf(context.target));
  }

  const Context &context;
  const CodeObject object;
  hipModule_t handle = nullptr;
};

} // namespace

std::unique_ptr<Module> loadModule(const Context &context, const Image &image) {
  return std::make_unique<HipModule>(context, image);
}

} // namespace mgpu::backend::hip
