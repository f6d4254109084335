// The table of programs, and how one is lowered and run. A program is a file in
// workloads/ whose first line gives its mlir-opt pipeline. It checks its own
// result, times itself, and prints "errors N" and "seconds T".

#include "Benchmark.h"
#include "Process.h"

#include <fstream>
#include <stdexcept>
#include <utility>

namespace mgpu::bench {
namespace {
namespace fs = std::filesystem;

struct Program {
  std::string name;
  std::string description;
  Targets targets;
  int rounds = 5;
};

/// Splits at spaces, with a shell's quotes and backslashes but no expansion.
std::vector<std::string> splitWords(const std::string &line) {
  std::vector<std::string> words;
  bool inWord = false;
  char quote = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    char c = line[i];
    if (!quote && (c == ' ' || c == '\t' || c == '\r')) {
      inWord = false;
      continue;
    }
    if (!std::exchange(inWord, true))
      words.emplace_back();
    if (quote ? c == quote : c == '"' || c == '\'')
      quote = quote ? 0 : c;
    else if (c == '\\' && quote != '\'' && i + 1 < line.size())
      words.back() += line[++i];
    else
      words.back() += c;
  }
  if (quote)
    throw std::runtime_error("a quote is not closed in: " + line);
  return words;
}

std::string findMlirFile(const Options &options, const char *name) {
  fs::path path = options.mlirDir / name;
  if (!fs::exists(path))
    throw std::runtime_error(
        path.string() + " is missing: install MLIR 22 (Debian: "
                        "mlir-22-tools, libmlir-22-dev) or set --mlir-dir");
  return path;
}

std::string lower(const Options &options, const fs::path &source) {
  const std::string marker = "// PIPELINE:";
  std::string line;
  if (!std::getline(std::ifstream(source), line))
    throw std::runtime_error("cannot read " + source.string());
  if (!line.starts_with(marker))
    throw std::runtime_error(source.string() + " must start with " + marker);
  std::vector<std::string> command = splitWords(line.substr(marker.size()));
  command.insert(command.begin(),
                 {findMlirFile(options, "bin/mlir-opt"), source.string()});
  return runCommand(command);
}

/// Returns the milliseconds that the program reports.
double execute(const Options &options, const std::string &lowered,
               const std::string &runtime) {
  std::vector<std::string> command = {findMlirFile(options, "bin/mlir-runner"),
                                      "-e", "main", "-entry-point-result=void",
                                      "-O3"};
  for (const std::string &library :
       {runtime, findMlirFile(options, "lib/libmlir_runner_utils.so"),
        findMlirFile(options, "lib/libmlir_c_runner_utils.so"),
        findMlirFile(options, "lib/libmlir_async_runtime.so")}) {
    if (library.find(',') != std::string::npos)
      throw std::runtime_error("mlir-runner takes no path with a comma: " +
                               library);
    command.push_back("--shared-libs=" + library);
  }
  std::string output = runCommand(command, lowered);
  const std::string success = "errors 0\nseconds ";
  double seconds = output.starts_with(success)
                       ? std::strtod(&output[success.size()], nullptr)
                       : 0;
  if (!(seconds > 0))
    throw std::runtime_error("wrong result on " + runtime + ": " +
                             output.substr(0, output.find('\n')));
  return seconds * 1e3;
}

Samples timeProgram(const Program &program, const Run &run) {
  const Options &options = run.options;
  if (options.quick)
    throw Skip{"--quick runs no programs"};
  if (run.device.architecture != 90)
    throw Skip{"its pipeline compiles for sm_90 devices"};
  std::string lowered =
      lower(options, options.workloadDir / (program.name + ".mlir"));
  PerSide<std::function<double()>> samplers;
  samplers[Mgpu] = [&] { return execute(options, lowered, options.library); };
  if (!options.peer.empty())
    samplers[Peer] = [&] { return execute(options, lowered, options.peer); };
  return interleave(samplers, run.rounds);
}

} // namespace

void addPrograms(std::vector<Benchmark> &benchmarks) {
  const Program programs[] = {
      {"jacobi", "5000 synchronous launches", {.peer = 1.65}},
      {"tma_tiles", "3000 tensor maps and launches", {.peer = 1.75}},
      // Its time depends on how the pool's threads are scheduled.
      {"async_threads", "a task tree on pool threads", {.peer = 2.7}, 9},
      {"stream_pipeline", "copies and kernels on five streams", {.peer = 1.3}},
      {"shared_alloc", "host_shared temporaries", {.peer = 2.5}},
      {"bulk_copy", "round trips of 256 MiB of pageable memory"},
      {"big_matmul", "the control: the runtime should hardly matter"},
  };
  for (const Program &program : programs)
    benchmarks.push_back(
        {"program/" + program.name, program.description, "ms", program.rounds,
         program.targets,
         [program](const Run &run) { return timeProgram(program, run); }});
}

} // namespace mgpu::bench
