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

/// While it lives, children look for libraries there first.
class LibraryFolder {
public:
  LibraryFolder() {
    if (!mkdtemp(path.data()))
      throw std::system_error(errno, std::generic_category(), path);
    if (const char *value = std::getenv(variable))
      libraryPath = value;
    setenv(variable,
           (libraryPath.empty() ? path : path + ':' + libraryPath).c_str(),
           /*overwrite=*/1);
  }
  LibraryFolder(const LibraryFolder &) = delete;
  ~LibraryFolder() {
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

struct TraceRow {
  const char *name;
  Backend backend;
  bool usesCupti;
};

Samples timeTraced(const TraceRow &row, const Run &run) {
  const Options &options = run.options;
  bool onCpu = row.backend == Backend::Cpu;
  if (options.quick)
    throw Skip{"--quick runs no programs"};
  if (!onCpu && run.device.architecture != 90)
    throw Skip{"its pipeline compiles for sm_90 devices"};
  if (row.usesCupti && std::ranges::none_of(cuptiFiles, canLoad))
    throw Skip{"CUPTI does not load; add its folder to LD_LIBRARY_PATH"};
  std::string lowered = lower(options, "jacobi", onCpu ? "llvm" : "isa");
  LibraryFolder folder;
  // The loader gives up at an empty file.
  if (!row.usesCupti)
    for (const char *name : cuptiFiles)
      std::ofstream(folder.file(name)).flush();
  auto withTrace = [&](const char *trace, const char *report) {
    return [&, trace, report] {
      setenv("MGPU_TRACE", trace, /*overwrite=*/1);
      return execute(options, lowered, options.library, report);
    };
  };
  return interleave(
      {withTrace("summary", row.usesCupti ? "device times: from CUPTI"
                                          : "device times: from events"),
       withTrace("off", "")},
      run.rounds);
}

} // namespace

void addTracing(std::vector<Benchmark> &benchmarks) {
  constexpr TraceRow rows[] = {
      {"trace/summary", Backend::Cuda, /*usesCupti=*/true},
      {"trace/events-summary", Backend::Cuda, /*usesCupti=*/false},
      {"cpu/trace-summary", Backend::Cpu, /*usesCupti=*/false},
  };
  for (const TraceRow &row : rows)
    benchmarks.push_back(
        {.name = row.name,
         .description = "jacobi with MGPU_TRACE (floor: without)",
         .unit = "ms",
         .rounds = 5,
         .measure = std::bind_front(timeTraced, row),
         .backend = row.backend});
}

} // namespace mgpu::bench
