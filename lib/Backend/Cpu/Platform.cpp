#include "Backend/Cpu/Async/TensorMap.h"
#include "Backend/Cpu/Device.h"

namespace mgpu::backend::cpu {
namespace {

class CpuDevice final : public Device, HostTasks {
public:
  CpuDevice(Host &host, DeviceInfo inspected)
      : context{host, inspected.ordinal} {
    info = std::move(inspected);
  }

  Queues &queues() override { return *queuesPart; }
  Memory &memory() override { return *memoryPart; }
  Graphs *graphs() override { return graphsPart.get(); }
  Checker *checker() override { return context.host.sanitizer.get(); }
  HostTasks *hostTasks() override { return this; }
  Sharing *sharing() override { return sharingPart.get(); }
  Sparse &sparse() override { return *sparsePart; }
  StructuredSparse *structuredSparse() override { return structuredPart.get(); }
  TensorMapEncoder *tensorMaps() override { return encoder.get(); }
  std::unique_ptr<DensePlan> plan(const kernels::Product &product,
                                  size_t) override {
    return planDense(context, product);
  }

  std::unique_ptr<Module> load(const Image &image, bool isConcurrent) override {
    return loadModule(context, image, isConcurrent);
  }

private:
  void submit(HostTasks::Task task, Stream stream) override {
    context.submit(stream,
                   {.chunkCount = 1,
                    .run =
                        [run = std::move(task.run)](Chunks &chunks) {
                          for (uint64_t begin = 0, end = 0;
                               chunks.claim(begin, end);)
                            run();
                        }},
                   [&] {
                     Footprint footprint(task.name);
                     footprint.reads = task.reads;
                     footprint.writes = task.writes;
                     footprint.needsWrittenBytes = task.computes;
                     return footprint;
                   });
  }

  Context context;
  std::unique_ptr<Queues> queuesPart = makeQueues(context);
  std::unique_ptr<Memory> memoryPart = makeMemory(context);
  std::unique_ptr<Graphs> graphsPart = makeGraphs(context);
  std::unique_ptr<Sharing> sharingPart = makeSharing(context);
  std::unique_ptr<Sparse> sparsePart = makeSparse(context);
  std::unique_ptr<StructuredSparse> structuredPart =
      makeStructuredSparse(context);
  std::unique_ptr<TensorMapEncoder> encoder = makeTensorMapEncoder();
};

class CpuPlatform final : public Platform {
public:
  CpuPlatform(int count, std::string whyNoGpu, bool checks)
      : count(count), host{std::move(whyNoGpu),
                           checks ? std::make_unique<Sanitizer>() : nullptr} {}

  int deviceCount() override { return count; }

  DeviceInfo inspect(int ordinal) override {
    int cores = host.pool.cores;
    return {
        .ordinal = ordinal,
        .backend = "cpu",
        .name = concat("CPU, ", cores, cores == 1 ? " core" : " cores"),
        .architecture = "cpu",
        .multiprocessors = cores,
        .totalBytes = int64_t(hostMemoryBytes()),
        .granularity = int64_t(pageSize()),
        .whyNoGpu = host.whyNoGpu,
        // Those of sm_90, so that a launch fails here only if it would there.
        .maxGrid = {INT32_MAX, 65535, 65535},
        .maxBlock = {1024, 1024, 64},
        .maxSharedBytes = 227 * int64_t{1024},
        .maxClusterBlocks = largestCluster,
        .codeFormat = CodeFormat::Bitcode,
        .loadsBesideKernels = true,
        .usesHostMemory = true};
  }

  bool canAccessPeer(int ordinal, int peer) override { return ordinal != peer; }

  std::unique_ptr<Device> open(int ordinal) override {
    return std::make_unique<CpuDevice>(host, inspect(ordinal));
  }

  bool isOpenToOthers() const override { return false; }

  std::optional<int> deviceOf(Stream stream) override {
    if (stream)
      refuse("the CPU device has only the streams that mgpuStreamCreate gives, "
             "and null");
    return std::nullopt;
  }

  Address hostAddress(Address block) override { return translate(block); }

  PointerInfo describe(Address address) override {
    return host.describe(address);
  }

  /// A thread has no context here.
  std::optional<int> callersDevice() override { return std::nullopt; }
  void restoreThread() noexcept override {}

private:
  const int count;
  Host host;
};

} // namespace
} // namespace mgpu::backend::cpu

std::unique_ptr<mgpu::backend::Platform>
mgpu::backend::openCpuPlatform(int deviceCount, std::string whyNoGpu,
                               bool checks) {
  return std::make_unique<cpu::CpuPlatform>(deviceCount, std::move(whyNoGpu),
                                            checks);
}
