// Whole processes, from their start until they have given a result and ended.

#include "DropIn/DropIn.h"
#include "DropIn/Scramblers.h"
#include "Floor.h"
#include "Process.h"
#include "Workload.h"

#include <fstream>

namespace mgpu::bench {
namespace {
namespace fs = std::filesystem;

/// For a cache, and for a program.
struct TemporaryFolder {
  TemporaryFolder() {
    if (!mkdtemp(path.data()))
      throw std::runtime_error("cannot make " + path);
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  std::string path = fs::temp_directory_path() / "mgpu-bench-XXXXXX";
};

template <typename Step>
double milliseconds(Step step) {
  return 1e3 * timeSteps(1, step);
}

/// Each launch has a kernel of its own. A wrong sum gives a status of 1.
std::string launchesProgram(int count) {
  std::string text = R"(func.func @main() -> i1 {
    %one = arith.constant 1 : index
    %zero = arith.constant 0 : i32
    %sum = gpu.alloc host_shared () : memref<i32>
    memref.store %zero, %sum[] : memref<i32>)";
  for (int i = 1; i <= count; ++i)
    text += R"(
    gpu.launch blocks(%x, %y, %z) in (%a = %one, %b = %one, %c = %one)
               threads(%u, %v, %w) in (%d = %one, %e = %one, %f = %one) {
      %addend = arith.constant )" +
            std::to_string(i) + R"( : i32
      %old = memref.load %sum[] : memref<i32>
      %new = arith.addi %old, %addend : i32
      memref.store %new, %sum[] : memref<i32>
      gpu.terminator
    })";
  return text + R"(
    %found = memref.load %sum[] : memref<i32>
    %right = arith.constant )" +
         std::to_string(count * (count + 1) / 2) + R"( : i32
    %wrong = arith.cmpi ne, %found, %right : i32
    return %wrong : i1
  })";
}

/// Runs ResNet-18 if there are no launches.
Samples sampleSecondStarts(int launches, Backend backend, const Run &run) {
  if (run.options.quick)
    throw Skip{"--quick runs no programs"};
  TemporaryFolder folder;
  std::vector<std::string> command = {findMgpuRun(), folder.path + "/a.mlir"};
  size_t weightBytes = 0;
  if (launches) {
    std::ofstream(command[1]) << launchesProgram(launches);
  } else if (run.options.models.empty()) {
    throw Skip{"it needs --models"};
  } else {
    command[1] = run.options.models / "resnet18.mlir";
    command.insert(command.end(), {"--entry=forward", "--input",
                                   run.options.models / "resnet18.x.npy"});
    // Nearly all of the file is the weights, in hexadecimal.
    weightBytes = fs::file_size(command[1]) / 2;
  }
  auto startWith = [&](const TemporaryFolder &cache) {
    std::vector<std::string> all = {"env", "MGPU_CACHE=" + cache.path};
    all.insert(all.end(), command.begin(), command.end());
    return runCommand(all);
  };
  const std::string printed = startWith(folder);
  PerSide<std::function<double()>> samplers;
  samplers[Mgpu] = [&] {
    return milliseconds([&] {
      if (startWith(folder) != printed)
        throw std::runtime_error("a second start gave another result");
    });
  };
  samplers[Floor] = [&] {
    if (backend == Backend::Cpu)
      return milliseconds([&] { startWith(TemporaryFolder()); });
    return milliseconds([&] {
      runForked([&] {
        floors::launchFirst(weightBytes);
        return "";
      });
    });
  };
  return interleave(samplers, run.rounds);
}

/// Loads them all, as a program's constructors do, and launches the first few.
void loadAndLaunch(const Runtime &runtime,
                   const std::vector<std::string> &images, size_t launches) {
  std::vector<MgpuModule> modules;
  modules.reserve(images.size());
  for (const std::string &image : images)
    modules.push_back(
        image.starts_with(ptxHeader)
            ? runtime.mgpuModuleLoadJIT(image.c_str(), jitOptLevel)
            : runtime.mgpuModuleLoad(image.data(), image.size()));
  MgpuStream stream = runtime.mgpuStreamCreate();
  void *word = runtime.allocate(sizeof(uint32_t), stream), *params[] = {&word};
  uint32_t value = 0, right = 0;
  runtime.copyAndWait(word, &value, sizeof value, stream);
  for (size_t i = 0; i < launches; ++i) {
    runtime.launch(
        runtime.mgpuModuleGetFunction(modules[i], nameKernel(i).c_str()),
        stream, params);
    right = scramble(right);
  }
  runtime.copyAndWait(&value, word, sizeof value, stream);
  if (value != right)
    throw std::runtime_error("wrong result");
}

Samples sampleFirstLaunches(size_t modules, size_t kernelsInEach, bool isPtx,
                            const Run &run) {
  if (run.options.quick)
    throw Skip{"--quick runs no programs"};
  std::string image = scramblersPtx(kernelsInEach);
  if (!isPtx)
    image = runForked([&] { return floors::assemble(image); });
  const std::vector<std::string> images = renamedCopies(image, modules);
  auto startOn = [&](const fs::path &library) {
    return [&] {
      return milliseconds([&] {
        runForked([&] {
          setenv("CUDA_CACHE_DISABLE", "1", /*overwrite=*/1);
          loadAndLaunch(Runtime(library), images, isPtx ? modules : 1);
          return "";
        });
      });
    };
  };
  PerSide<std::function<double()>> samplers = {startOn(run.options.library)};
  if (!run.options.peer.empty())
    samplers[Peer] = startOn(run.options.peer);
  return interleave(samplers, run.rounds);
}

} // namespace

void addStarts(std::vector<Benchmark> &benchmarks) {
  auto addSecond = [&](const std::string &name, int launches, Backend backend) {
    const bool isCpu = backend == Backend::Cpu;
    benchmarks.push_back(
        {"start/" + name,
         std::string("a second start under mgpu-run (floor: ") +
             (isCpu ? "the first)" : "the driver's first launch and upload)"),
         "ms",
         isCpu ? 3 : 15,
         {.floor = isCpu ? 0.1 : 1.3},
         std::bind_front(sampleSecondStarts, launches, backend),
         backend});
  };
  addSecond("cpu-resnet18", /*launches=*/0, Backend::Cpu);
  addSecond("cpu-1000-kernels", 1000, Backend::Cpu);
  addSecond("1-kernel", 1, Backend::Cuda);
  addSecond("1000-kernels", 1000, Backend::Cuda);
  addSecond("resnet18", /*launches=*/0, Backend::Cuda);
  benchmarks.insert(
      benchmarks.end(),
      {{"start/100-ptx-modules",
        "load and launch them, with the driver's cache off",
        "ms",
        5,
        {.peer = 4},
        std::bind_front(sampleFirstLaunches, 100, 1, /*isPtx=*/true)},
       {"start/many-modules",
        "load 1,000 cubins, and launch one kernel",
        "ms",
        25,
        {.peer = 1 / 1.05},
        std::bind_front(sampleFirstLaunches, 1000, 1, /*isPtx=*/false)},
       {"start/many-kernels",
        "load a cubin of 1,000 kernels, and launch one",
        "ms",
        25,
        {.peer = 1 / 1.05},
        std::bind_front(sampleFirstLaunches, 1, 1000, /*isPtx=*/false)}});
}

} // namespace mgpu::bench
