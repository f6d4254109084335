#include "Options.h"

#include "Support/Folders.h"

#include <CLI/CLI.hpp>

#include <regex>

namespace mgpu::bench {
namespace fs = std::filesystem;

Options parseOptions(int argc, char **argv) {
  std::string library = libraryFolder() / "libmgpu.so";
  std::string mlirDir = MGPU_LLVM_DIR;
  std::string peer, filter;
  Options options;

  CLI::App app("Times call patterns and programs on mgpu, on hand-written "
               "driver calls (the floor)\nand on another runtime (the peer), "
               "interleaved in one run. The exit status is 1\nafter a wrong "
               "result or a failed run; a missed target does not change it.",
               "mgpu-bench");
  app.add_option("--library", library, "The runtime to measure")
      ->type_name("LIBRARY")
      ->capture_default_str();
  app.add_option("--against", peer, "The peer: another MLIR CUDA runtime")
      ->type_name("LIBRARY");
  app.add_option("--pytorch", options.python,
                 "A Python with PyTorch, the peer of the memref rows")
      ->type_name("PROGRAM");
  app.add_option("--models", options.models,
                 "Holds resnet18.mlir and its input, for the start rows")
      ->type_name("FOLDER");
  app.add_option("--filter", filter, "Only benchmarks whose name has a match")
      ->type_name("REGEX");
  app.add_option("--rounds", options.rounds,
                 "Samples of each side, in place of each benchmark's own count")
      ->check(CLI::Range(1, 100000));
  app.add_option("--mlir-dir", mlirDir,
                 "Holds bin/mlir-opt, bin/mlir-runner and lib/libmlir_*")
      ->type_name("PREFIX")
      ->capture_default_str();
  app.add_flag("--list", options.list, "Describe the benchmarks and stop");
  app.add_flag("--quick", options.quick,
               "A smoke test: tiny counts and sizes, and no programs");
  app.set_version_flag("--version", "mgpu-bench " MGPU_VERSION);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    std::exit(app.exit(error) ? 1 : 0);
  }

  try {
    options.isSelected = [regex = std::regex(filter)](const std::string &name) {
      return std::regex_search(name, regex);
    };
  } catch (const std::regex_error &error) {
    throw std::runtime_error("--filter '" + filter +
                             "' is not a regular expression: " + error.what());
  }
  // A bare file name would send dlopen to the system's folders.
  options.library = fs::current_path() / library;
  if (app.count("--against"))
    options.peer = fs::current_path() / peer;
  options.mlirDir = fs::current_path() / mlirDir;
  options.dataDir = dataFolder();
  return options;
}

} // namespace mgpu::bench
