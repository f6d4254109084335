#include "Backend/Cuda/Device.h"
#include "Backend/Cuda/ImageSummary.h"
#include "Backend/Cuda/PtxReach.h"
#include "Backend/Cuda/PtxStores.h"

namespace mgpu::backend::cuda {
namespace {

class CudaModule final : public Module {
public:
  CudaModule(const Context &context, const DeviceInfo &device)
      : context(context), device(device) {}

  ~CudaModule() override {
    if (library)
      cleanUp(
          [&] { MGPU_CUDA_CALL(context.enter(), cuLibraryUnload, library); });
    else if (handle)
      cleanUp([&] { MGPU_CUDA_CALL(context.enter(), cuModuleUnload, handle); });
  }

  void load(const Image &image, bool isConcurrent) {
    if (!image.summary.has_value())
      image.summary = summarize(image.bytes);
    auto &summary = std::any_cast<ImageSummary &>(image.summary);
    std::optional<std::string> mended = mendNarrowStores(image.bytes);
    const char *code = (mended ? *mended : image.bytes).c_str();
    places = summary.places;
    if (!isConcurrent || !loadAsLibrary(code, image.optLevel))
      loadAsModule(code, image.optLevel, summary);

    mayHaveGlobals = summary.mayHaveGlobals;
    mayPrint = summary.mayPrint;
    ptx = summary.ptx;
    parameterCounts = &summary.parameterCounts;
    if (context.driver.cuModuleEnumerateFunctions)
      addDriversNames(summary.kernelNames);
    kernelNames.assign(summary.kernelNames.begin(), summary.kernelNames.end());
  }

  std::unique_ptr<Kernel> kernel(const std::string &name) override {
    CUfunction function = nullptr;
    CUresult result =
        context.enter().cuModuleGetFunction(&function, handle, name.c_str());
    if (result == CUDA_ERROR_NOT_FOUND)
      return nullptr;
    context.driver.check(result, "cuModuleGetFunction");
    auto count = parameterCounts->find(name);
    return makeKernel(context, device, function,
                      count != parameterCounts->end() ? count->second
                                                      : SIZE_MAX);
  }

  std::optional<Range> global(const std::string &name) override {
    CUdeviceptr address = 0;
    size_t bytes = 0;
    CUresult result = context.enter().cuModuleGetGlobal(&address, &bytes,
                                                        handle, name.c_str());
    // The second is for a kernel's name, or an empty one.
    if (result == CUDA_ERROR_NOT_FOUND || result == CUDA_ERROR_INVALID_VALUE)
      return std::nullopt;
    context.driver.check(result, "cuModuleGetGlobal");
    return Range{address, address + bytes};
  }

  std::set<std::string> selfContainedKernels() override {
    return findSelfContainedKernels(ptx.unpack());
  }

private:
  struct JitOptions {
    void add(CUjit_option key, uintptr_t value) {
      keys.push_back(key);
      values.push_back(pointerTo(value));
    }

    std::vector<CUjit_option> keys;
    std::vector<void *> values;
  };

  JitOptions optionsFor(std::optional<int> optLevel) const {
    JitOptions options;
    if (optLevel)
      options.add(CU_JIT_OPTIMIZATION_LEVEL, *optLevel);
    if (!places.empty())
      options.add(CU_JIT_GENERATE_LINE_INFO, 1);
    return options;
  }

  /// The driver compiles one module at a time, but any number of libraries. It
  /// keeps a library's options, so a failure is left to a module to explain.
  bool loadAsLibrary(const char *code, std::optional<int> optLevel) {
    const Driver &driver = context.enter();
    JitOptions options = optionsFor(optLevel);
    CUlibrary made = nullptr;
    if (driver.cuLibraryLoadData(&made, code, options.keys.data(),
                                 options.values.data(), options.keys.size(),
                                 nullptr, nullptr, 0) != CUDA_SUCCESS)
      return false;
    CUmodule loaded = nullptr;
    if (driver.cuLibraryGetModule(&loaded, made) != CUDA_SUCCESS) {
      driver.cuLibraryUnload(made);
      return false;
    }
    library = made;
    handle = loaded;
    return true;
  }

  void loadAsModule(const char *code, std::optional<int> optLevel,
                    const ImageSummary &summary) {
    char log[4096] = {};
    JitOptions options = optionsFor(optLevel);
    options.add(CU_JIT_ERROR_LOG_BUFFER, addressOf(log));
    options.add(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, sizeof log - 1);
    CUmodule loaded = nullptr;
    auto loadFrom = [&](const char *bytes) {
      return context.enter().cuModuleLoadDataEx(
          &loaded, bytes, options.keys.size(), options.keys.data(),
          options.values.data());
    };
    CUresult result = loadFrom(code);
    // A fatbin's cubin may come from a later toolkit than the driver.
    if (result == CUDA_ERROR_INVALID_IMAGE && summary.ptx.isPlain())
      result = loadFrom(summary.ptx.unpack().c_str());
    if (const char *cause = imageProblem(result))
      fail(Failure::InvalidImage, cause, " (the image is for ",
           summary.architectures.empty() ? "no architecture"
                                         : join(summary.architectures),
           ", and the device is ", device.architecture, ")",
           result == CUDA_ERROR_NO_BINARY_FOR_GPU
               ? "; compile with cubin-chip=" + device.architecture +
                     ", or with that in mgpu-run's --chip"
               : "",
           *log ? "\n" : "", log);
    context.driver.check(result, "cuModuleLoadDataEx");
    handle = loaded;
  }

  static const char *imageProblem(CUresult result) {
    switch (result) {
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
      return "the image has no code for this GPU";
    case CUDA_ERROR_INVALID_PTX:
      return "the PTX does not compile";
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
      return "the PTX is newer than the driver; update the driver, or lower "
             "the version in cubin-features";
    case CUDA_ERROR_INVALID_IMAGE:
    case CUDA_ERROR_INVALID_SOURCE:
      return "the driver cannot read the image, which is corrupt or from a "
             "newer toolkit";
    default:
      return nullptr;
    }
  }

  /// The driver can also see into compressed code.
  void addDriversNames(std::set<std::string> &names) const {
    const Driver &driver = context.driver;
    unsigned count = 0;
    MGPU_CUDA_CALL(driver, cuModuleGetFunctionCount, &count, handle);
    if (count <= names.size())
      return;
    std::vector<CUfunction> functions(count);
    MGPU_CUDA_CALL(driver, cuModuleEnumerateFunctions, functions.data(), count,
                   handle);
    for (CUfunction function : functions) {
      const char *name = nullptr;
      MGPU_CUDA_CALL(driver, cuFuncGetName, &name, function);
      names.insert(name);
    }
  }

  const Context &context;
  const DeviceInfo &device;
  CUmodule handle = nullptr;
  /// It owns the module, if there is one.
  CUlibrary library = nullptr;
  ImageSummary::Ptx ptx;
  const std::map<std::string, size_t> *parameterCounts = nullptr;
};

} // namespace

std::unique_ptr<Module> loadModule(const Context &context,
                                   const DeviceInfo &device, const Image &image,
                                   bool isConcurrent) {
  auto module = std::make_unique<CudaModule>(context, device);
  module->load(image, isConcurrent);
  return module;
}

} // namespace mgpu::backend::cuda
