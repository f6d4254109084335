// The command line.

#ifndef MGPU_BENCH_OPTIONS_H
#define MGPU_BENCH_OPTIONS_H

#include <filesystem>
#include <functional>
#include <string>

namespace mgpu::bench {

/// Paths are absolute.
struct Options {
  std::filesystem::path library;
  /// Empty if there is no peer.
  std::filesystem::path peer;
  /// Empty if PyTorch is not to be timed. It may be a name to find in PATH.
  std::string python;
  /// Empty if no model is to be started.
  std::filesystem::path models;
  std::filesystem::path mlirDir;
  std::filesystem::path dataDir;
  std::function<bool(const std::string &name)> isSelected;
  /// 0 leaves the choice to each benchmark.
  int rounds = 0;
  bool list = false;
  bool quick = false;
};

/// Exits after --help or a usage error.
Options parseOptions(int argc, char **argv);

} // namespace mgpu::bench

#endif
