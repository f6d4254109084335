#include "Backend/Cuda/Device.h"
#include "Backend/Cuda/ImageSummary.h"
#include "Backend/Libraries.h"
#include "Support/Mutex.h"

#include <filesystem>
namespace mgpu::backend::cuda {
namespace {

std::string uuidOf(const Context &context) {
  CUuuid uuid{};
  MGPU_CUDA_CALL(context.driver, cuDeviceGetUuid, &uuid, context.device);
  return "GPU-" + formatUuid(uuid.bytes);
}

class CudaDevice final : public Device, NcclSupport {
public:
  CudaDevice(const Context &context, DeviceInfo inspected)
      : context(context), queuesPart(makeQueues(context)),
        memoryPart(makeMemory(context)), sparsePart(makeSparse(context)) {
    info = std::move(inspected);
    if (info.granularity != 0)
      sharingPart = makeSharing(context);
    if (info.computeCapability >= 80)
      structuredPart = makeStructuredSparse(context);
    if (info.computeCapability >= 90)
      encoder = makeTensorMapEncoder(context);
  }

  Queues &queues() override { return *queuesPart; }
  Memory &memory() override { return *memoryPart; }
  Graphs *graphs() override { return graphsPart.get(); }
  NcclSupport *nccl() override { return this; }
  Sharing *sharing() override { return sharingPart.get(); }
  Sparse &sparse() override {
    if (!sparsePart)
      fail(Failure::Unavailable,
           "this build of mgpu has no sparse products on a GPU; install "
           "cuSPARSE's headers and build it again");
    return *sparsePart;
  }
  std::unique_ptr<DensePlan> plan(const kernels::Product &product,
                                  size_t alignment) override {
    return product.isConvolution
               ? planConvolution(context, product)
               : planMatMul(context, info, product, alignment);
  }
  StructuredSparse *structuredSparse() override { return structuredPart.get(); }
  TensorMapEncoder *tensorMaps() override { return encoder.get(); }

  ActivityFeed *
  startActivityFeed(const ActivityFeed::Receiver &receiver) override {
    return startCupti(info.driverVersion, receiver);
  }

  std::unique_ptr<Module> load(const Image &image, bool isConcurrent) override {
    std::unique_ptr<Module> module =
        loadModule(context, info, image, isConcurrent);
    // Only now is a wait paid for already. Other images may be meant for a
    // machine whose driver has no PTX compiler.
    if (std::any_cast<ImageSummary &>(image.summary).ptx.isPlain())
      std::call_once(copierOnce,
                     [&] { attempt([&] { loadCopier(*graphsPart); }); });
    return module;
  }

private:
  SharedLibrary::Name library() override { return libraries::nccl; }
  void enter() override { context.enter(); }
  void write(Address word, uint64_t value, Stream stream) override {
    MGPU_CUDA_CALL(context.enter(), cuStreamWriteValue64, native(stream), word,
                   value, CU_STREAM_WRITE_VALUE_DEFAULT);
  }

  const Context &context;
  std::unique_ptr<Queues> queuesPart;
  std::unique_ptr<Memory> memoryPart;
  std::unique_ptr<Sparse> sparsePart;
  std::unique_ptr<Graphs> graphsPart = makeGraphs(context);
  std::once_flag copierOnce;
  std::unique_ptr<Sharing> sharingPart;
  std::unique_ptr<StructuredSparse> structuredPart;
  std::unique_ptr<TensorMapEncoder> encoder;
};

class CudaPlatform final : public Platform {
public:
  CudaPlatform() {
    int count = 0;
    MGPU_CUDA_CALL(driver, cuDeviceGetCount, &count);
    if (count == 0)
      fail(Failure::Unavailable, "the NVIDIA driver finds no GPU; check "
                                 "nvidia-smi and CUDA_VISIBLE_DEVICES");
    for (int ordinal = 0; ordinal < count; ++ordinal) {
      CUdevice device = 0;
      MGPU_CUDA_CALL(driver, cuDeviceGet, &device, ordinal);
      Context &context =
          contexts.emplace_back(Context{driver, device, /*handle=*/nullptr});
      context.sharesHostAddresses = context.attribute(
          CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM);
    }
  }

  int deviceCount() override { return static_cast<int>(contexts.size()); }

  void loadDenseLibraries(int ordinal, bool hasConvolutions) override {
    libraries::loadForDriver(inspect(ordinal).driverVersion,
                             libraries::cublasLt12, libraries::cublasLt13);
    if (!hasConvolutions)
      return;
    // cuDNN would load these parts of itself at its first plan.
    std::filesystem::path file = SharedLibrary(libraries::cudnn).path();
    for (const char *part : {"cnn", "engines_precompiled", "heuristic",
                             "engines_runtime_compiled"})
      dlopen(file.replace_filename(concat("libcudnn_", part, ".so.9")).c_str(),
             RTLD_NOW | RTLD_LOCAL);
  }

  DeviceInfo inspect(int ordinal) override {
    const Context &context = contexts[ordinal];
    auto text = [&](auto query, const char *name) {
      char letters[256] = {};
      driver.check(query(letters, sizeof letters - 1, context.device), name);
      return std::string(letters);
    };
    int major = context.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    int minor = context.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    int driverVersion = 0;
    MGPU_CUDA_CALL(driver, cuDriverGetVersion, &driverVersion);
    size_t totalBytes = 0;
    MGPU_CUDA_CALL(driver, cuDeviceTotalMem, &totalBytes, context.device);
    return {
        .ordinal = ordinal,
        .backend = "cuda",
        .name = text(driver.cuDeviceGetName, "cuDeviceGetName"),
        .architecture = concat("sm_", major, minor),
        .uuid = uuidOf(context),
        .pciBusId = text(driver.cuDeviceGetPCIBusId, "cuDeviceGetPCIBusId"),
        .driverVersion = driverVersion,
        .computeCapability = 10 * major + minor,
        .multiprocessors =
            context.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        .totalBytes = int64_t(totalBytes),
        .granularity = int64_t(mappingGranularity(context)),
        .maxGrid = {context.attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                    context.attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                    context.attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
        .maxBlock = {context.attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                     context.attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                     context.attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
        .maxSharedBytes = context.attribute(
            CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
        // The portable size, which a kernel gets without opting in.
        .maxClusterBlocks = major >= 9 ? 8 : 0,
        .hasConcurrentManagedAccess =
            context.attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) !=
            0};
  }

  bool canAccessPeer(int ordinal, int peer) override {
    int can = 0;
    MGPU_CUDA_CALL(driver, cuDeviceCanAccessPeer, &can,
                   contexts[ordinal].device, contexts[peer].device);
    return can != 0;
  }

  std::unique_ptr<Device> open(int ordinal) override {
    return std::make_unique<CudaDevice>(retain(ordinal), inspect(ordinal));
  }

  std::optional<int> deviceOf(Stream stream) override {
    if (isDefault(stream))
      return std::nullopt;
    CUcontext owner = nullptr;
    MGPU_CUDA_CALL(driver, cuStreamGetCtx, native(stream), &owner);
    return ordinalOf(owner);
  }

  std::optional<int> callersDevice() override {
    restoreThread();
    CUcontext current = nullptr;
    MGPU_CUDA_CALL(driver, cuCtxGetCurrent, &current);
    return current ? std::optional(ordinalOf(current)) : std::nullopt;
  }

  PointerInfo describe(Address address) override {
    unsigned type = 0;
    unsigned isManaged = 0;
    int device = 0;
    CUdeviceptr start = 0;
    size_t size = 0;
    unsigned long long id = 0;
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                        CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                        CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                                        CU_POINTER_ATTRIBUTE_BUFFER_ID};
    void *values[] = {&type, &isManaged, &device, &start, &size, &id};
    MGPU_CUDA_CALL(driver, cuPointerGetAttributes, std::size(values),
                   attributes, values, address);
    if (isManaged || type == CU_MEMORYTYPE_DEVICE)
      return {.kind = isManaged ? MemoryKind::Managed : MemoryKind::Device,
              .device = device,
              .allocation = {start, start + size},
              .id = id};
    if (type == CU_MEMORYTYPE_HOST)
      return {MemoryKind::Pinned, /*device=*/0, Range{start, start + size}};
    return {};
  }

  Address deviceAddress(Address pinned, int ordinal) override {
    CUdeviceptr mapped = pinned;
    if (!contexts[ordinal].sharesHostAddresses)
      MGPU_CUDA_CALL(retain(ordinal).enter(), cuMemHostGetDevicePointer,
                     &mapped, pointerTo(pinned), /*flags=*/0);
    return mapped;
  }

  void restoreThread() noexcept override { restoreCurrent(driver); }

private:
  int ordinalOf(CUcontext owner) {
    Lock lock(mutex);
    for (int ordinal = 0; ordinal < deviceCount(); ++ordinal)
      if (contexts[ordinal].handle == owner)
        return ordinal;
    lock.unlock();
    makeCurrent(driver, owner);
    CUdevice device = 0;
    MGPU_CUDA_CALL(driver, cuCtxGetDevice, &device);
    for (int ordinal = 0; ordinal < deviceCount(); ++ordinal)
      if (contexts[ordinal].device == device && retain(ordinal).handle == owner)
        return ordinal;
    refuse("it belongs to a context other than its device's primary one");
  }

  const Context &retain(int ordinal) {
    Lock lock(mutex);
    Context &context = contexts[ordinal];
    if (!context.handle) {
      CUcontext handle = nullptr;
      MGPU_CUDA_CALL(driver, cuDevicePrimaryCtxRetain, &handle, context.device);
      context.handle = handle;
    }
    return context;
  }

  const Driver driver;
  /// Held to set a context's handle, which never changes again.
  Mutex mutex;
  std::vector<Context> contexts;
};

} // namespace
} // namespace mgpu::backend::cuda

std::unique_ptr<mgpu::backend::Platform> mgpu::backend::openCudaPlatform() {
  return std::make_unique<cuda::CudaPlatform>();
}
