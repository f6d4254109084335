#include "Report.h"

#include <cmath>
#include <cstdio>
#include <fstream>

namespace mgpu::bench {

/// At least three significant digits, and no exponent.
static std::string formatNumber(double value) {
  double digits = value == 0 ? 3 : std::floor(std::log10(std::abs(value))) + 1;
  int decimals = std::max(0.0, 3 - digits);
  char text[64];
  std::snprintf(text, sizeof(text), "%.*f", decimals, value);
  return text;
}

static std::string formatSide(const Samples &samples, Side side) {
  std::vector<double> values = getValues(samples, side);
  if (values.empty())
    return "-";
  std::string text = formatNumber(median(values));
  if (values.size() == 1)
    return text;
  double range = quantile(values, 0.75) - quantile(values, 0.25);
  return text + " ~" +
         std::to_string(std::lround(50 * range / median(values))) + "%";
}

/// The median of each round's own ratio, from which slow drift cancels.
static std::optional<double> getRatio(const Samples &samples, Side over,
                                      Side under) {
  std::vector<double> ratios;
  for (const Round &round : samples)
    if (auto top = round[over], bottom = round[under]; top && bottom)
      ratios.push_back(*top / *bottom);
  return ratios.empty() ? std::nullopt : std::optional(median(ratios));
}

static void printRow(const std::array<std::string, 8> &cells) {
  std::printf("%-*s%-5s%-7s%-13s%-13s%-13s%-24s%s\n", nameWidth,
              cells[0].c_str(), cells[1].c_str(), cells[2].c_str(),
              cells[3].c_str(), cells[4].c_str(), cells[5].c_str(),
              cells[6].c_str(), cells[7].c_str());
}

Report::Report(const Options &options, const Device &device)
    : quick(options.quick) {
  if (device.cudaVersion) {
    std::string release;
    if (std::ifstream("/sys/module/nvidia/version") >> release)
      release += " ";
    std::printf("%s (sm_%d), driver %sfor CUDA %d.%d", device.name,
                device.architecture, release.c_str(), device.cudaVersion / 1000,
                device.cudaVersion % 1000 / 10);
  } else {
    std::printf("No GPU, or built without the CUDA toolkit");
  }
  std::printf(", %d host cores, rounds: %s\n", countCores(),
              options.rounds ? std::to_string(options.rounds).c_str()
                             : "by row");
  std::puts(quick ? "A smoke test with tiny counts and sizes: the figures mean "
                    "nothing, and no target is judged."
                  : "Medians, ~ half the interquartile range. A ratio is the "
                    "median of the rounds' ratios.");
  printRow({"benchmark", "unit", "rounds", "mgpu", "floor", "peer",
            "mgpu/floor, target", "peer/mgpu, target"});
}

std::string Report::judge(double value, Bound bound,
                          std::optional<double> target) {
  if (!target || quick)
    return formatNumber(value);
  bool isMet = bound == Bound::AtMost ? value <= *target : value >= *target;
  ++(isMet ? met : missed);
  return formatNumber(value) + (bound == Bound::AtMost ? " <= " : " >= ") +
         formatNumber(*target) + (isMet ? " met" : " MISSED");
}

void Report::addResult(const Benchmark &benchmark, const Samples &samples) {
  const Targets &targets = benchmark.targets;
  std::string floorCell = "-", peerCell = "-";
  if (auto ratio = getRatio(samples, Mgpu, Floor))
    floorCell = judge(*ratio, Bound::AtMost, targets.floor);
  else if (targets.limit)
    floorCell =
        judge(median(getValues(samples, Mgpu)), Bound::AtMost, targets.limit);
  if (auto ratio = getRatio(samples, Peer, Mgpu))
    peerCell = judge(*ratio, Bound::AtLeast, targets.peer);
  printRow({benchmark.name, benchmark.unit, std::to_string(samples.size()),
            formatSide(samples, Mgpu), formatSide(samples, Floor),
            formatSide(samples, Peer), floorCell, peerCell});
}

void Report::addSkip(const Benchmark &benchmark, const std::string &reason) {
  ++skipped;
  std::printf("%-*sskipped: %s\n", nameWidth, benchmark.name.c_str(),
              reason.c_str());
}

void Report::addFailure(const Benchmark &benchmark,
                        const std::string &message) {
  ++failed;
  std::printf("%-*sFAILED: %s\n", nameWidth, benchmark.name.c_str(),
              message.c_str());
}

int Report::finish() const {
  std::printf(
      "Targets: %d met, %d missed. Benchmarks: %d skipped, %d failed.\n", met,
      missed, skipped, failed);
  return failed ? 1 : 0;
}

} // namespace mgpu::bench
