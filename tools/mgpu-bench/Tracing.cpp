// What MGPU_TRACE costs a program that does little but launch.

#include "Benchmark.h"
#include "Workload.h"

#include <unistd.h>

namespace mgpu::bench {

static Samples timeTraced(bool onCpu, bool toFile, const Run &run) {
  const Options &options = run.options;
  if (options.quick)
    throw Skip{"--quick runs no programs"};
  if (!onCpu && run.device.architecture != 90)
    throw Skip{"its pipeline compiles for sm_90 devices"};
  std::string lowered = lower(options, "jacobi", onCpu ? "llvm" : "isa");
  std::filesystem::path file =
      std::filesystem::temp_directory_path() /
      ("mgpu-bench-" + std::to_string(getpid()) + ".json");
  auto withTrace = [&](const std::string &trace, const char *report) {
    return [&, trace, report] {
      setenv("MGPU_TRACE", trace.c_str(), /*overwrite=*/1);
      double milliseconds = execute(options, lowered, options.library, report);
      std::filesystem::remove(file);
      return milliseconds;
    };
  };
  return interleave({toFile ? withTrace(file, "mgpu: wrote the trace")
                            : withTrace("summary", "mgpu: summary"),
                     withTrace("off", "")},
                    run.rounds);
}

void addTracing(std::vector<Benchmark> &benchmarks) {
  for (bool onCpu : {false, true})
    for (bool toFile : {false, true})
      benchmarks.push_back({std::string(onCpu ? "cpu/trace-" : "trace/") +
                                (toFile ? "timeline" : "summary"),
                            "jacobi with MGPU_TRACE (floor: without)",
                            "ms",
                            9,
                            {.floor = 1.15},
                            std::bind_front(timeTraced, onCpu, toFile),
                            onCpu ? "cpu" : "cuda"});
}

} // namespace mgpu::bench
