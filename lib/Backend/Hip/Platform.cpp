#include "Backend/Hip/Device.h"
#include "Backend/Libraries.h"

#include <filesystem>

namespace mgpu::backend::hip {
namespace {

class HipDevice final : public Device, NcclSupport {
public:
  HipDevice(Context given, DeviceInfo inspected) : context(std::move(given)) {
    info = std::move(inspected);
  }

  Queues &queues() override { return *queuesPart; }
  Memory &memory() override { return *memoryPart; }
  NcclSupport *nccl() override { return this; }
  Sparse &sparse() override {
    fail(Failure::Unavailable, "the HIP back end has no sparse products");
  }

  std::unique_ptr<Module> load(const Image &image, bool) override {
    return loadModule(context, image);
  }

private:
  SharedLibrary::Name library() override {
    // ROCm's folder is seldom on the loader's path, and HIP was found there.
    static const std::string *const beside =
        new std::string(std::filesystem::path(libraries::findHip().file)
                            .replace_filename(libraries::rccl.file));
    return {libraries::rccl.product, beside->c_str(), libraries::rccl.mend};
  }
  void enter() override { context.enter(); }
  void write(Address word, uint64_t value, Stream stream) override {
    MGPU_HIP_CALL(context.enter(), hipStreamWriteValue64, native(stream),
                  pointerTo(word), value, /*flags=*/0);
  }

  const Context context;
  std::unique_ptr<Queues> queuesPart = makeQueues(context);
  std::unique_ptr<Memory> memoryPart = makeMemory(context);
};

class HipPlatform final : public Platform {
public:
  HipPlatform() {
    if (!driver.check(driver.hipGetDeviceCount(&count), "hipGetDeviceCount",
                      hipErrorNoDevice) ||
        count == 0)
      fail(Failure::Unavailable, "HIP finds no AMD GPU; check rocminfo, access "
                                 "to /dev/kfd and HIP_VISIBLE_DEVICES");
    // Registered after HIP has started, so that it runs before HIP's teardown.
    std::atexit([] { isTornDown = true; });
  }

  int deviceCount() override { return count; }

  DeviceInfo inspect(int ordinal) override {
    hipDeviceProp_t device = propertiesOf(ordinal);
    int version = 0;
    MGPU_HIP_CALL(driver, hipRuntimeGetVersion, &version);
    char busId[64] = {};
    if (driver.hipDeviceGetPCIBusId)
      MGPU_HIP_CALL(driver, hipDeviceGetPCIBusId, busId, sizeof busId - 1,
                    ordinal);
    auto widen = [](const int (&size)[3]) {
      return Dim3{size[0], size[1], size[2]};
    };
    return {.ordinal = ordinal,
            .backend = "hip",
            // Without libdrm's table of names, HIP gives none.
            .name = *device.name ? device.name : "AMD GPU",
            .architecture = chipOf(device.gcnArchName),
            .uuid = uuidOf(ordinal),
            .pciBusId = busId,
            // In CUDA's form: 6020 for 6.2.
            .driverVersion =
                version / 10'000'000 * 1000 + version / 100'000 % 100 * 10,
            .computeCapability = 10 * device.major + device.minor,
            .multiprocessors = device.multiProcessorCount,
            .totalBytes = int64_t(device.totalGlobalMem),
            .maxGrid = widen(device.maxGridSize),
            .maxBlock = widen(device.maxThreadsDim),
            .maxSharedBytes = int64_t(device.sharedMemPerBlock),
            .codeFormat = CodeFormat::AmdCodeObject};
  }

  bool canAccessPeer(int ordinal, int peer) override {
    int can = 0;
    MGPU_HIP_CALL(driver, hipDeviceCanAccessPeer, &can, ordinal, peer);
    return can != 0;
  }

  std::unique_ptr<Device> open(int ordinal) override {
    hipDeviceProp_t device = propertiesOf(ordinal);
    return std::make_unique<HipDevice>(
        Context{driver, ordinal, device.gcnArchName,
                device.cooperativeLaunch != 0, device.multiProcessorCount},
        inspect(ordinal));
  }

  std::optional<int> deviceOf(Stream stream) override {
    if (isDefault(stream))
      return std::nullopt;
    int ordinal = driver.hipGetStreamDeviceId(native(stream));
    if (ordinal < 0)
      refuse("it is not a live HIP stream");
    return ordinal;
  }

  /// HIP does not tell its default, device 0, from a choice.
  std::optional<int> callersDevice() override {
    restoreThread();
    int ordinal = 0;
    MGPU_HIP_CALL(driver, hipGetDevice, &ordinal);
    return ordinal;
  }

  /// HIP 6 renumbered the memory types, so this goes by the other fields.
  /// Pageable memory is an error in HIP 5, and has no addresses from 6 on.
  PointerInfo describe(Address address) override {
    hipPointerAttribute_t found{};
    if (!driver.check(
            driver.hipPointerGetAttributes(&found, pointerTo(address)),
            "hipPointerGetAttributes", hipErrorInvalidValue) ||
        !found.devicePointer)
      return {};
    Address onHost = addressOf(found.hostPointer);
    void *base = nullptr;
    size_t size = 0;
    MGPU_HIP_CALL(driver, hipMemGetAddressRange, &base, &size,
                  pointerTo(address));
    Address begin = addressOf(base);
    // That gives no base for registered memory. This gives the host's, even
    // when asked about the device's address for it.
    if (!base && onHost) {
      MGPU_HIP_CALL(driver, hipPointerGetAttribute, &base,
                    HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR, pointerTo(address));
      begin = address - (onHost - addressOf(base));
    }
    Range allocation{begin, begin + size};
    if (onHost == address && !found.isManaged)
      return {MemoryKind::Pinned, /*device=*/0, allocation};
    return {found.isManaged ? MemoryKind::Managed : MemoryKind::Device,
            found.device, allocation};
  }

  Address deviceAddress(Address pinned, int ordinal) override {
    void *mapped = nullptr;
    MGPU_HIP_CALL(driver.enter(ordinal), hipHostGetDevicePointer, &mapped,
                  pointerTo(pinned), /*flags=*/0);
    return addressOf(mapped);
  }

  void restoreThread() noexcept override { driver.leave(); }

private:
  hipDeviceProp_t propertiesOf(int ordinal) const {
    hipDeviceProp_t properties{};
    MGPU_HIP_CALL(driver, hipGetDeviceProperties, &properties, ordinal);
    return properties;
  }

  /// As rocminfo prints it. The bytes are text already.
  std::string uuidOf(int ordinal) const {
    if (!driver.hipDeviceGetUuid)
      return "";
    hipUUID uuid{};
    MGPU_HIP_CALL(driver, hipDeviceGetUuid, &uuid, ordinal);
    std::string digits(uuid.bytes, strnlen(uuid.bytes, sizeof uuid.bytes));
    return digits.size() == sizeof uuid.bytes ? "GPU-" + digits : "";
  }

  const Driver driver;
  int count = 0;
};

} // namespace
} // namespace mgpu::backend::hip

std::unique_ptr<mgpu::backend::Platform> mgpu::backend::openHipPlatform() {
  return std::make_unique<hip::HipPlatform>();
}
