// mgpu-bench: checks what it was given, then runs each chosen benchmark.

#include "Benchmark.h"
#include "Library.h"
#include "Process.h"
#include "Report.h"

#include <cstdio>
#include <stdexcept>

using namespace mgpu::bench;

static std::vector<Benchmark> selectBenchmarks(const Options &options) {
  std::vector<Benchmark> benchmarks;
  addPatterns(benchmarks, options);
  addDeferredPatterns(benchmarks);
  addPrograms(benchmarks);
  addDropIn(benchmarks, options);
  addModuleLoads(benchmarks);
  addMemoryUse(benchmarks, options);
  // After the rows that count every process on the device.
  addMemRefs(benchmarks, options);
  addCpuDevice(benchmarks);
  addStarts(benchmarks);
  addTracing(benchmarks);
  std::erase_if(benchmarks, [&](const Benchmark &benchmark) {
    return !options.isSelected(benchmark.name);
  });
  if (benchmarks.empty())
    throw std::runtime_error("--filter matches no benchmark; see --list");
  return benchmarks;
}

static Device findDevice(std::string &whyNoGpu) {
  if (std::getenv("MGPU_DEVICE"))
    throw std::runtime_error("MGPU_DEVICE would move only one side: choose the "
                             "device with CUDA_VISIBLE_DEVICES");
  try {
    return inChild(queryDevice);
  } catch (const std::exception &error) {
    whyNoGpu = error.what();
    return {};
  }
}

static void checkRuntime(const std::string &path, const std::string &option) {
  try {
    runForked([&] {
      Runtime runtime(path);
      return "";
    });
  } catch (const std::exception &error) {
    throw std::runtime_error("cannot use the runtime (" + option +
                             "): " + error.what());
  }
}

static int runBenchmarks(const std::vector<Benchmark> &benchmarks,
                         const Options &options) {
  std::string whyNoGpu;
  Device device = findDevice(whyNoGpu);
  checkRuntime(options.library, "--library");
  if (!options.peer.empty())
    checkRuntime(options.peer, "--against");

  Report report(options, device);
  for (const Benchmark &benchmark : benchmarks) {
    int rounds = options.quick ? 2 : benchmark.rounds;
    Run run{options, device, options.rounds ? options.rounds : rounds};
    setenv("MGPU_BACKEND", nameBackend(benchmark.backend), /*overwrite=*/1);
    setenv("MGPU_SYNC", "strict", /*overwrite=*/1);
    setenv("MGPU_TRACE", "off", /*overwrite=*/1);
    try {
      if (benchmark.backend == Backend::Cuda && !whyNoGpu.empty())
        throw Skip{"no usable NVIDIA GPU: " + whyNoGpu};
      report.addResult(benchmark, benchmark.measure(run));
    } catch (const Skip &skip) {
      report.addSkip(benchmark, skip.reason);
    } catch (const std::exception &error) {
      report.addFailure(benchmark, error.what());
    }
    std::fflush(stdout);
  }
  return report.finish();
}

int main(int argc, char **argv) try {
  Options options = parseOptions(argc, argv);
  std::vector<Benchmark> benchmarks = selectBenchmarks(options);
  if (!options.list)
    return runBenchmarks(benchmarks, options);
  for (const Benchmark &benchmark : benchmarks)
    std::printf("%-*s%s\n", nameWidth, benchmark.name.c_str(),
                benchmark.description.c_str());
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "mgpu-bench: %s\n", error.what());
  return 1;
}
