#include "Backend/Cpu/ClusterRunner.h"
#include "Support/Guard.h"

namespace mgpu::backend::cpu {
namespace {

/// The buffer in the driver's `extra` form: keys and values, up to a null key.
std::string_view bufferIn(void **extra) {
  constexpr Address pointerKey = 1, sizeKey = 2;
  const char *buffer = nullptr;
  const size_t *size = nullptr;
  for (; *extra; extra += 2) {
    if (addressOf(extra[0]) == pointerKey)
      buffer = static_cast<const char *>(extra[1]);
    else if (addressOf(extra[0]) == sizeKey)
      size = static_cast<const size_t *>(extra[1]);
  }
  return buffer && size ? std::string_view(buffer, *size) : "";
}

/// Two cores that check a word within the same few nanoseconds may miss each
/// other. A small launch has few other chances to show its race.
void leaveSmallLaunchToFirst(QueuedWork &work, const Chunks &blocks) {
  using Time = std::chrono::steady_clock;
  const Time::time_point limit = Time::now() + std::chrono::microseconds(200);
  auto volume = [](const auto &size) {
    return double(size[0]) * size[1] * size[2];
  };
  if (volume(work.gridSize) * volume(work.blockSize) <= 4096 &&
      work.hasBegun.exchange(true))
    while (blocks.unclaimed() != 0 && Time::now() < limit)
      std::this_thread::yield();
}

class CpuKernel final : public Kernel {
public:
  CpuKernel(Context &context, Code &module, size_t index)
      : context(context), module(module), index(index),
        code(module.program->kernels[index]) {
    maxThreads = code.maxThreads;
    staticSharedBytes = code.staticSharedBytes;
    isUntried = !code.refusal.empty();
    std::vector<size_t> &sizes = paramSizes.emplace(),
                        &pointers = pointerParams.emplace();
    for (auto [offset, size, isPointer] : code.parameters) {
      if (isPointer)
        pointers.push_back(sizes.size());
      sizes.push_back(size);
      argumentBytes = offset + size;
    }
  }

  void launch(const Launch &launch, Stream stream) override {
    if (!code.refusal.empty())
      fail(Failure::Unavailable, "the CPU device cannot run ", code.refusal);
    if (launch.cooperative && uint64_t(volume(launch.grid)) > maxThreadsOfTask)
      refuse("a cooperative grid of ", volume(launch.grid),
             " blocks cannot be resident at once; the limit is ",
             maxThreadsOfTask);
    const Arena &arena = Arena::get();
    Block shape{.dynamicSharedBytes = uint32_t(launch.sharedBytes),
                .aliasBegin = arena.aliasBegin,
                .aliasSpan = arena.span};
    std::ranges::copy(launch.grid, shape.gridSize.begin());
    std::ranges::copy(launch.block, shape.size.begin());
    const std::array<uint32_t, 3> cluster = clusterOf(launch);
    shape.isClusterExplicit = cluster[0] != 0;
    shape.clusterSize =
        shape.isClusterExplicit ? cluster : std::array{1U, 1U, 1U};
    const uint32_t blocksInCluster =
        shape.clusterSize[0] * shape.clusterSize[1] * shape.clusterSize[2];
    if (blocksInCluster > 1 &&
        code.dynamicSharedOffset + launch.sharedBytes > clusterStride)
      refuse("with its variables aligned, a block of a cluster needs over ",
             clusterStride, " bytes of workgroup memory");
    const Program &program = launch.hasStrayPointer && !context.host.sanitizer
                                 ? module.checkingReach()
                                 : *module.program;
    auto run = [this, &program, shape, arguments = pack(launch),
                freed = findFreed(launch)](Chunks &blocks) {
      const Address first = addressOf(arguments.data());
      Worker worker{context.host,
                    context.ordinal,
                    program,
                    program.kernels[index],
                    {first, first + argumentBytes},
                    freed,
                    addressOf(__builtin_frame_address(0))};
      Block block = shape;
      block.arguments = arguments.data();
      block.worker = &worker;
      worker.sharedBytes =
          worker.code.dynamicSharedOffset + block.dynamicSharedBytes;
      runClusters(block, blocks);
    };
    context.submit(
        stream,
        {.chunkCount = uint64_t(volume(launch.grid)) / blocksInCluster,
         .order = launch.cooperative ? Task::Together
                  : code.polls       ? Task::Ascending
                                     : Task::Any,
         .run = std::move(run)},
        [&] {
          Footprint footprint("a memref operation");
          if (!program.isBuiltIn)
            footprint.work = {"kernel '" + code.name + "'", module.accessPlaces,
                              shape.gridSize, shape.size, shape.clusterSize};
          return footprint;
        });
  }

private:
  struct alignas(argumentAlignment) Line {
    char bytes[argumentAlignment];
  };

  std::vector<Line> pack(const Launch &launch) const {
    std::vector<Line> lines(roundUp(argumentBytes, sizeof(Line)) /
                            sizeof(Line));
    auto *packed = reinterpret_cast<char *>(lines.data());
    if (launch.extra) {
      if (bufferIn(launch.extra).copy(packed, argumentBytes) != argumentBytes)
        refuse("`extra` lacks the kernel's ", argumentBytes,
               " bytes of arguments");
      return lines;
    }
    void **param = launch.params;
    for (const CompiledKernel::Parameter &one : code.parameters)
      std::memcpy(packed + one.offset, *param++, one.size);
    return lines;
  }

  std::vector<Range> findFreed(const Launch &launch) const {
    std::vector<Range> freed;
    for (uint64_t left = launch.freedPointers; pointerParams && left != 0;
         left &= left - 1) {
      Address address = 0;
      std::memcpy(&address,
                  launch.params[pointerParams->at(std::countr_zero(left))],
                  sizeof address);
      freed.push_back(context.host.describe(address).allocation);
    }
    return freed;
  }

  /// The size that the launch gives, or else the kernel.
  std::array<uint32_t, 3> clusterOf(const Launch &launch) const {
    std::array<uint32_t, 3> size = code.clusterSize;
    if (launch.hasClusters())
      std::ranges::copy(launch.cluster, size.begin());
    if (code.clusterSize[0] == 0)
      return size;
    if (size != code.clusterSize)
      refuse("the kernel demands clusters of ", join(code.clusterSize, " x "));
    if (size[0] * size[1] * size[2] > largestCluster)
      refuse("the kernel's clusters are over the limit of ", largestCluster,
             " blocks");
    for (int i = 0; i < 3; ++i)
      if (launch.grid[i] % size[i] != 0)
        refuse("grid size ", "xyz"[i], " is not a multiple of the cluster's");
    return size;
  }

  void runClusters(const Block &shape, Chunks &clusters) const {
    const Worker &worker = *shape.worker;
    if (context.host.sanitizer)
      leaveSmallLaunchToFirst(**runningWork, clusters);
    if (clusters.unclaimed() == 0)
      return;
    ClusterRunner runner(shape, context.fault, [this, &clusters] {
      context.host.pool.addThread(clusters.queue);
    });
    try {
      runGuarded([&] {
        for (uint64_t begin = 0, end = 0; clusters.claim(begin, end);)
          runner.run(begin, end);
      });
    } catch (const BadAddress &crash) {
      fail(crash.failure, "an illegal memory access in ",
           shape.isClusterExplicit ? "the cluster of " : "", "block (",
           join(runner.current().index), ")",
           crash.address ? " at " + worker.describeStray(crash.address)
                         : ", far from any memory",
           ", in '", code.name, "'");
    } catch (const Error &error) {
      if (std::string_view(error.what()).starts_with(findingPrefix))
        throw;
      fail(error.failure, error.what(), ", in '", code.name, "'");
    }
  }

  Context &context;
  Code &module;
  const size_t index;
  const CompiledKernel &code;
  size_t argumentBytes = 0;
};

} // namespace

std::unique_ptr<Kernel> makeKernel(Context &context, Code &code, size_t index) {
  return std::make_unique<CpuKernel>(context, code, index);
}

} // namespace mgpu::backend::cpu
