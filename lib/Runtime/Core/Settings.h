// Every environment variable that mgpu reads.

#ifndef MGPU_RUNTIME_CORE_SETTINGS_H
#define MGPU_RUNTIME_CORE_SETTINGS_H

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace mgpu {

constexpr int maxDevices = 64;

struct Settings {
  enum class Backend { Auto, Cuda, Hip, Cpu };
  enum class OnError { Exit, Abort, Continue };

  /// Gives a variable's value, or null.
  using Environment = std::function<const char *(const char *)>;

  static Settings parse(const Environment &environment);
  /// The process's settings, read on the first call.
  static const Settings &get();

  Backend backend = Backend::Auto;
  int device = 0;
  /// `device` is a rank on this machine, and wraps around the devices.
  bool deviceIsRank = false;
  int cpuDevices = 1;
  OnError onError = OnError::Exit;
  /// Per device and kind of memory. 0 turns the pool off, and none leaves the
  /// limits to the pool.
  std::optional<size_t> cacheLimit;
  bool defersWaits = false;
  bool debug = false;
  bool checks = false;
  /// How long a rank waits for the others.
  double commSeconds = 600;
  /// Empty, "summary", or a path that ends in ".json".
  std::string trace;
  /// Among all the processes of a job, if a launcher has set it.
  std::optional<int> rank;
  /// Nsight is listening.
  bool marksRanges = false;

  /// About the first value that was not understood, if any. The other settings
  /// still hold, so that MGPU_ON_ERROR decides what happens next.
  std::string problem;
};

} // namespace mgpu

#endif
