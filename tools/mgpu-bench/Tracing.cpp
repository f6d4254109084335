// What MGPU_TRACE costs a program that does little but launch.

#include "Benchmark.h"
#include "Workload.h"

#include <algorithm>
#include <dlfcn.h>
#include <fstream>

namespace mgpu::bench {
namespace {
namespace fs = std::filesystem;

constexpr const char *cuptiFiles[] = {"libcupti.so.12", "libcupti.so.13"};

bool canLoad(const char *file) {
  void *handle = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
  return handle && dlclose(handle) == 0;
}

/// Holds the trace. While it lives, children look for libraries there first.
class TraceFolder {
public:
  TraceFolder() {
    if (!mkdtemp(path.data()))
      throw std::system_error(errno, std::generic_category(), path);
    if (const char *value = std::getenv(variable))
      libraryPath = value;
    setenv(variable,
           (libraryPath.empty() ? path : path + ':' + libraryPath).c_str(),
           /*overwrite=*/1);
  }
  TraceFolder(const TraceFolder &) = delete;
  ~TraceFolder() {
    setenv(variable, libraryPath.c_str(), /*overwrite=*/1);
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  std::string file(const char *name) const { return path + '/' + name; }

private:
  static constexpr const char *variable = "LD_LIBRARY_PATH";

  std::string path = fs::temp_directory_path() / "mgpu-bench-XXXXXX";
  std::string libraryPath;
};

struct TraceRows {
  const char *prefix;
  const char *backend;
  /// Where the device times must come from.
  std::string clock;
};

Samples timeTraced(const TraceRows &rows, bool toFile, const Run &run) {
  const Options &options = run.options;
  bool onCpu = rows.backend == std::string_view("cpu");
  if (options.quick)
    throw Skip{"--quick runs no programs"};
  if (!onCpu && run.device.architecture != 90)
    throw Skip{"its pipeline compiles for sm_90 devices"};
  if (rows.clock == "CUPTI" && std::ranges::none_of(cuptiFiles, canLoad))
    throw Skip{"CUPTI does not load; add its folder to LD_LIBRARY_PATH"};
  std::string lowered = lower(options, "jacobi", onCpu ? "llvm" : "isa");
  TraceFolder folder;
  // The loader gives up at an empty file.
  if (rows.clock == "events")
    for (const char *name : cuptiFiles)
      std::ofstream(folder.file(name)).flush();
  std::string file = folder.file("trace.json");
  auto withTrace = [&](const std::string &trace, const std::string &report) {
    return [&, trace, report] {
      setenv("MGPU_TRACE", trace.c_str(), /*overwrite=*/1);
      double milliseconds = execute(options, lowered, options.library, report);
      fs::remove(file);
      return milliseconds;
    };
  };
  return interleave(
      {toFile ? withTrace(file, "with device times from " + rows.clock)
              : withTrace("summary", "device times: from " + rows.clock),
       withTrace("off", "")},
      run.rounds);
}

} // namespace

void addTracing(std::vector<Benchmark> &benchmarks) {
  for (const TraceRows &rows : {TraceRows{"trace/", "cuda", "CUPTI"},
                                TraceRows{"trace/events-", "cuda", "events"},
                                TraceRows{"cpu/trace-", "cpu", "events"}})
    for (bool toFile : {false, true})
      benchmarks.push_back(
          {rows.prefix + std::string(toFile ? "timeline" : "summary"),
           "jacobi with MGPU_TRACE (floor: without)",
           "ms",
           9,
           {.floor = 1.15},
           std::bind_front(timeTraced, rows, toFile),
           rows.backend});
}

} // namespace mgpu::bench
