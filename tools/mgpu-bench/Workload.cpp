#include "Workload.h"
#include "Process.h"

#include <fstream>
#include <regex>
#include <stdexcept>
#include <utility>

namespace mgpu::bench {
namespace {
namespace fs = std::filesystem;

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

} // namespace

std::string lower(const Options &options, const std::string &name,
                  const std::string &format) {
  fs::path source = options.dataDir / "workloads" / (name + ".mlir");
  const std::string marker = "// PIPELINE:";
  std::string line;
  if (!std::getline(std::ifstream(source), line))
    throw std::runtime_error("cannot read " + source.string());
  if (!line.starts_with(marker))
    throw std::runtime_error(source.string() + " must start with " + marker);
  line = std::regex_replace(line, std::regex("format=isa"), "format=" + format);
  std::vector<std::string> command = splitWords(line.substr(marker.size()));
  command.insert(command.begin(),
                 {findMlirFile(options, "bin/mlir-opt"), source.string()});
  return runCommand(command);
}

std::string withDrainedClock(const std::string &lowered) {
  const std::string call = "llvm.call @rtclock(";
  std::string text = lowered;
  if (text.find(call) == std::string::npos)
    throw std::runtime_error("the program reads no clock");
  for (size_t at = 0; (at = text.find(call)) != std::string::npos;)
    text.replace(at, call.size(), "llvm.call @drained_clock(");
  return text.insert(text.rfind('}'), R"(
  llvm.func @mgpuDeviceSynchronize()
  llvm.func @drained_clock() -> f64 {
    llvm.call @mgpuDeviceSynchronize() : () -> ()
    %now = llvm.call @rtclock() : () -> f64
    llvm.return %now : f64
  }
)");
}

static double readTime(const std::string &output, const std::string &runtime) {
  const std::string success = "errors 0\nseconds ";
  double seconds = output.starts_with(success)
                       ? std::strtod(&output[success.size()], nullptr)
                       : 0;
  if (!(seconds > 0))
    throw std::runtime_error("wrong result on " + runtime + ": " +
                             output.substr(0, output.find('\n')));
  return seconds * 1e3;
}

std::string findMgpuRun() {
  return fs::canonical("/proc/self/exe").replace_filename("mgpu-run");
}

double executeSource(const Options &options, const std::string &name,
                     const char *batch) {
  const std::string tool = findMgpuRun();
  return readTime(
      runCommand({tool, "--batch", batch,
                  options.dataDir / "workloads" / (name + ".mlir")}),
      tool);
}

double execute(const Options &options, const std::string &lowered,
               const std::string &runtime, std::string_view report) {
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
  return readTime(runCommand(command, lowered, report), runtime);
}

} // namespace mgpu::bench
