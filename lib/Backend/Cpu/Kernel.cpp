#include "Backend/Cpu/BlockRunner.h"
#include "Backend/Cpu/Device.h"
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

class CpuKernel final : public Kernel {
public:
  CpuKernel(Context &context, const Program &program,
            const CompiledKernel &code)
      : context(context), program(program), code(code) {
    maxThreads = code.maxThreads;
    staticSharedBytes = code.staticSharedBytes;
    isUntried = !code.refusal.empty();
    std::vector<size_t> &sizes = paramSizes.emplace();
    for (auto [offset, size] : code.parameters) {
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
    Block shape{.dynamicSharedBytes = uint32_t(launch.sharedBytes)};
    std::ranges::copy(launch.grid, shape.gridSize.begin());
    std::ranges::copy(launch.block, shape.size.begin());
    context.submit(stream, {.chunkCount = uint64_t(volume(launch.grid)),
                            .order = launch.cooperative ? Task::Together
                                     : code.polls       ? Task::Ascending
                                                        : Task::Any,
                            .run = [this, shape,
                                    arguments = pack(launch)](Chunks &blocks) {
                              Block block = shape;
                              block.arguments = arguments.data();
                              runBlocks(block, blocks);
                            }});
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
    for (auto [offset, size] : code.parameters)
      std::memcpy(packed + offset, *param++, size);
    return lines;
  }

  void runBlocks(Block &block, Chunks &blocks) const {
    Scratch shared(program.dynamicSharedOffset + block.dynamicSharedBytes,
                   sharedAlignment);
    block.shared = shared.data;
    std::optional<BlockRunner> runner;
    if (code.startThread)
      runner.emplace(code, block, context.fault, [this, &blocks] {
        context.host.pool.addThread(blocks.queue);
      });
    auto runRange = [&](uint64_t begin, uint64_t end) {
      auto [width, height, depth] = block.gridSize;
      auto &[x, y, z] = block.index;
      x = begin % width;
      y = begin / width % height;
      z = begin / width / height;
      for (; begin != end; ++begin) {
        if (runner)
          runner->run();
        else
          code.runBlock(&block);
        x = x + 1 == width ? 0 : x + 1;
        y = x != 0 ? y : y + 1 == height ? 0 : y + 1;
        z += x == 0 && y == 0;
      }
    };
    try {
      runGuarded([&] {
        for (uint64_t begin = 0, end = 0; blocks.claim(begin, end);)
          runRange(begin, end);
      });
    } catch (const Error &error) {
      fail(error.failure, error.what(), ", in '", code.name, "'");
    }
  }

  Context &context;
  const Program &program;
  const CompiledKernel &code;
  size_t argumentBytes = 0;
};

} // namespace

std::unique_ptr<Kernel> makeKernel(Context &context, const Program &program,
                                   const CompiledKernel &code) {
  return std::make_unique<CpuKernel>(context, program, code);
}

} // namespace mgpu::backend::cpu
