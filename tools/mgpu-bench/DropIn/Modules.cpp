// Many modules, modules with a global, and kernels with many arguments.

#include "DropIn/DropIn.h"
#include "DropIn/Scramblers.h"
#include "Process.h"

#include <fstream>
#include <sstream>

namespace mgpu::bench {
namespace {

/// Cubins.cmake makes these. `name` is plain-1, or global- and a kernel count.
std::filesystem::path findCubin(const Options &options,
                                const std::string &name) {
  return options.dataDir / "cubins" / (name + ".cubin");
}

void requireCubins(const Run &run) {
  if (!std::filesystem::exists(findCubin(run.options, "plain-1")))
    throw Skip{"it needs cubins, and so a build with ptxas"};
}

void requireCubinsToRun(const Run &run) {
  requireCubins(run);
  if (run.device.architecture != 90)
    throw Skip{"its cubins are for sm_90 devices"};
}

std::vector<std::string> makeImages(const std::filesystem::path &cubin,
                                    size_t count) {
  std::ostringstream bytes;
  if (!(bytes << std::ifstream(cubin, std::ios::binary).rdbuf()))
    throw std::runtime_error("cannot read " + cubin.string());
  return renamedCopies(bytes.str(), count);
}

/// MLIR 19's load and unload around each launch, of each image in turn.
Loop reload(const Runtime &runtime, const std::filesystem::path &cubin,
            size_t imageCount, bool checks) {
  void *word = runtime.allocate(sizeof(uint32_t), /*stream=*/nullptr);
  Loop loop = repeat([&runtime, word, images = makeImages(cubin, imageCount),
                      next = size_t{0}]() mutable {
    size_t i = next++ % images.size();
    MgpuModule module =
        runtime.mgpuModuleLoad(images[i].data(), images[i].size());
    MgpuFunction function =
        runtime.mgpuModuleGetFunction(module, nameKernel(i).c_str());
    MgpuStream stream = runtime.mgpuStreamCreate();
    void *params[] = {&word};
    runtime.launch(function, stream, params);
    runtime.mgpuStreamSynchronize(stream);
    runtime.mgpuStreamDestroy(stream);
    runtime.mgpuModuleUnload(module);
  });
  loop.check = [&runtime, word, checks, run = loop.run] {
    MgpuStream stream = runtime.mgpuStreamCreate();
    uint32_t value = 0;
    runtime.copyAndWait(word, &value, sizeof(value), stream);
    run(1);
    runtime.copyAndWait(&value, word, sizeof(value), stream);
    return !checks || value == scramble(0);
  };
  return loop;
}

/// A memref is five arguments: two pointers, an offset, a size and a stride.
Loop launchWithArguments(const Runtime &runtime, size_t argumentCount) {
  std::string ptx = std::string(ptxHeader) + ".visible .entry wide(";
  for (size_t i = 0; i < argumentCount; ++i)
    ptx += (i ? ", .param .u64 p" : ".param .u64 p") + std::to_string(i);
  ptx += ") { ret; }\n";
  MgpuFunction function = runtime.mgpuModuleGetFunction(
      runtime.mgpuModuleLoadJIT(ptx.c_str(), jitOptLevel), "wide");
  MgpuStream stream = runtime.mgpuStreamCreate();
  std::vector<uintptr_t> values;
  while (values.size() < argumentCount) {
    auto block = reinterpret_cast<uintptr_t>(runtime.allocate(256, stream));
    values.insert(values.end(), {block, block, 0, 16 * mib, 1});
  }
  return {[=, &runtime](size_t count) mutable {
    std::vector<void *> params(values.size());
    for (size_t i = 0; i < values.size(); ++i)
      params[i] = &values[i];
    double start = now();
    for (size_t i = 0; i < count; ++i)
      runtime.launch(function, stream, params);
    runtime.mgpuStreamSynchronize(stream);
    return now() - start;
  }};
}

/// The microseconds of each of `count` loads. No device sees the images.
double timeLoads(const Options &options, size_t count) {
  auto images = makeImages(findCubin(options, "plain-1"), count + 1);
  Runtime runtime(options.library);
  auto loadNext = [&, image = images.begin()]() mutable {
    if (!runtime.mgpuModuleLoad(image->data(), image->size()))
      throw std::runtime_error("mgpuModuleLoad returned null");
    ++image;
  };
  // The first call also starts the runtime.
  loadNext();
  return timeSteps(count, loadNext) * 1e6 / count;
}

Samples sampleLoads(const Run &run) {
  requireCubins(run);
  auto loading = [&](size_t count) {
    return [&run, count] {
      return inChild([&] { return timeLoads(run.options, count); });
    };
  };
  size_t few = run.options.quick ? 10 : 1000;
  return interleave({loading(10 * few), loading(few)}, run.rounds);
}

} // namespace

std::vector<Pattern> listModulePatterns(const Options &options) {
  auto reloading = [&](const std::string &name, size_t imageCount) {
    return std::bind(reload, std::placeholders::_1, findCubin(options, name),
                     imageCount, checksKernels(options));
  };
  std::vector<Pattern> patterns;
  for (size_t count : {5, 50, 500})
    patterns.push_back(
        {.name = "grow-arguments/" + std::to_string(count),
         .description = "an asynchronous launch with that many arguments",
         .makeLoop = with(launchWithArguments, count),
         .rounds = 10,
         .steps = 3000});
  constexpr size_t pastCache = 1100;
  patterns.push_back(
      {.name = "reload-past-cache",
       .description = "load, launch and unload each of 1,100 modules in turn",
       .makeLoop = reloading("plain-1", pastCache),
       .rounds = 2,
       .steps = pastCache,
       .runsApart = true,
       .require = requireCubinsToRun});
  for (std::string count : {"1", "10", "100"})
    patterns.push_back({.name = "reload-with-global/" + count,
                        .description = "load, launch and unload a module with "
                                       "a global and that many kernels",
                        .makeLoop = reloading("global-" + count, 1),
                        .rounds = 2,
                        .steps = 40,
                        .runsApart = true,
                        .require = requireCubinsToRun});
  return patterns;
}

void addModuleLoads(std::vector<Benchmark> &benchmarks) {
  benchmarks.push_back(
      {.name = "module/10k-loads",
       .description = "each of 10,000 loads of distinct modules, with no GPU "
                      "(floor: each of 1,000)",
       .unit = "us",
       .rounds = 4,
       .targets = {.floor = 1.5},
       .measure = sampleLoads,
       .backend = Backend::Cpu});
}

} // namespace mgpu::bench
