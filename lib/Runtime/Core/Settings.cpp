#include "Runtime/Core/Settings.h"

#include "Support/Text.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <vector>

namespace mgpu {
namespace {

template <typename Number>
std::optional<Number> parseCount(std::string_view text) {
  Number value = 0;
  const char *end = text.data() + text.size();
  auto [stop, error] = std::from_chars(text.begin(), end, value);
  if (error != std::errc() || stop != end || text.starts_with('-'))
    return std::nullopt;
  return value;
}

/// "4096", "512M", "2G".
std::optional<size_t> parseBytes(std::string_view text) {
  constexpr std::string_view units = "KMGT";
  size_t unit = units.find(std::toupper(static_cast<uint8_t>(text.back())));
  size_t shift = unit == units.npos ? 0 : 10 * (unit + 1);
  auto count = parseCount<size_t>(text.substr(0, text.size() - (shift != 0)));
  if (!count || *count > SIZE_MAX >> shift)
    return std::nullopt;
  return *count << shift;
}

class Parser {
public:
  explicit Parser(const Settings::Environment &environment)
      : environment(environment) {}

  Settings parse() {
    settings.backend = static_cast<Settings::Backend>(
        choose("MGPU_BACKEND", {"auto", "cuda", "hip", "cpu"}));
    settings.onError = static_cast<Settings::OnError>(
        choose("MGPU_ON_ERROR", {"exit", "abort", "continue"}));
    settings.checks = choose("MGPU_CHECK", {"0", "1"}) == 1;
    settings.defersWaits =
        choose("MGPU_SYNC", {"strict", "deferred"}) == 1 && !settings.checks;
    parseDevice();
    parseCpuDevices();
    parsePool();
    parseTrace();
    parseCommTimeout();
    std::string_view debug = read("MLIR_CUDA_DEBUG");
    settings.debug = !debug.empty() && debug != "0";
    return settings;
  }

private:
  /// An empty variable counts as unset.
  std::string_view read(const char *name) const {
    const char *value = environment(name);
    return value ? value : "";
  }

  void complain(const std::string &problem) {
    if (settings.problem.empty())
      settings.problem = problem;
  }

  void reject(const char *name, const std::string &understood) {
    complain(concat(name, "='", read(name), "' is not understood; use ",
                    understood));
  }

  /// The index of the value in `choices`, whose first is the default.
  size_t choose(const char *name,
                const std::vector<std::string_view> &choices) {
    auto chosen = std::ranges::find(choices, read(name));
    if (chosen != choices.end())
      return chosen - choices.begin();
    if (!read(name).empty())
      reject(name, (choices.size() > 1 ? "one of " : "") + join(choices));
    return 0;
  }

  void parseOrdinal(const char *name, const char *understood) {
    if (auto ordinal = parseCount<int>(read(name)))
      settings.device = *ordinal;
    else
      reject(name, understood);
  }

  void parseDevice() {
    if (read("MGPU_DEVICE").empty())
      return;
    const bool needsLauncher = read("MGPU_DEVICE") == "local-rank";
    if (!needsLauncher && read("MGPU_DEVICE") != "auto")
      return parseOrdinal("MGPU_DEVICE",
                          "a device's ordinal, local-rank or auto");
    // The innermost launcher comes first: torchrun and mpirun run under Slurm.
    static constexpr const char *ranks[] = {
        "LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK",
        "MPI_LOCALRANKID", "SLURM_LOCALID"};
    settings.deviceIsRank = true;
    for (const char *name : ranks)
      if (!read(name).empty())
        return parseOrdinal(name, "a rank of 0 or more");
    if (needsLauncher)
      complain("MGPU_DEVICE=local-rank needs a launcher that sets one of " +
               join(ranks));
  }

  void parseCpuDevices() {
    if (read("MGPU_CPU_DEVICES").empty())
      return;
    int count = parseCount<int>(read("MGPU_CPU_DEVICES")).value_or(0);
    if (count >= 1 && count <= maxDevices)
      settings.cpuDevices = count;
    else
      reject("MGPU_CPU_DEVICES", concat("a number from 1 to ", maxDevices));
  }

  void parsePool() {
    std::string_view pool = read("MGPU_POOL");
    if (pool.empty() || pool == "on")
      return;
    if (auto limit = pool == "off" ? 0 : parseBytes(pool))
      settings.cacheLimit = limit;
    else
      reject("MGPU_POOL", "on, off, or a size such as 512M or 2G");
  }

  void parseCommTimeout() {
    std::string_view text = read("MGPU_COMM_TIMEOUT");
    if (text.empty())
      return;
    if (double seconds =
            text == "off" ? INFINITY : parseCount<double>(text).value_or(0);
        seconds > 0)
      settings.commSeconds = seconds;
    else
      reject("MGPU_COMM_TIMEOUT", "a number of seconds above 0, or off");
  }

  void parseTrace() {
    settings.marksRanges = !read("NVTX_INJECTION64_PATH").empty();
    std::string_view trace = read("MGPU_TRACE");
    if (trace.empty() || trace == "off")
      return;
    if (trace != "summary" && !trace.ends_with(".json"))
      return reject("MGPU_TRACE",
                    "off, summary, or a file whose name ends in .json");
    settings.trace = trace;
    for (const char *name :
         {"RANK", "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMI_RANK",
          "PMIX_RANK", "SLURM_PROCID"})
      if (!settings.rank)
        settings.rank = parseCount<int>(read(name));
  }

  const Settings::Environment &environment;
  Settings settings;
};

} // namespace

Settings Settings::parse(const Environment &environment) {
  return Parser(environment).parse();
}

const Settings &Settings::get() {
  // Never destroyed: calls arrive after static destructors have run.
  static const Settings *settings = new Settings(parse(std::getenv));
  return *settings;
}

} // namespace mgpu
