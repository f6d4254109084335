#include "Runtime/Observe/Sink.h"
#include "Support/Text.h"

#include <algorithm>
#include <cstdio>
#include <iomanip>
#include <map>
#include <tuple>
#include <vector>

namespace mgpu::trace {
namespace {

struct Total {
  uint64_t count = 0;
  /// The rest is of those that were timed.
  uint64_t timed = 0, bytes = 0;
  int64_t nanoseconds = 0;

  void add(std::optional<int64_t> time, uint64_t moved = 0) {
    ++count;
    if (!time)
      return;
    ++timed;
    bytes += moved;
    nanoseconds += *time;
  }
};

using Totals = std::map<std::string, Total, std::less<>>;

std::string cell(double value, int decimals) {
  return concat(std::fixed, std::setprecision(decimals), std::setw(11), value,
                ' ');
}

/// The longest first, and the names last, since they have any length.
std::string tabulate(const Totals &totals, const char *what) {
  if (totals.empty())
    return "";
  std::vector<std::pair<std::string, Total>> rows(totals.begin(), totals.end());
  std::ranges::sort(rows, [](const auto &left, const auto &right) {
    return std::tie(right.second.nanoseconds, left.first) <
           std::tie(left.second.nanoseconds, right.first);
  });
  const std::string blank(12, ' ');
  bool anyBytes = std::ranges::any_of(
      rows, [](auto &row) { return row.second.bytes != 0; });
  std::string text = concat("\n      count    total ms     mean us ",
                            anyBytes ? "       GB/s " : blank, ' ', what, '\n');
  for (const auto &[name, total] : rows) {
    auto time = double(total.nanoseconds);
    text +=
        concat(cell(double(total.count), 0), cell(time / 1e6, 3),
               total.timed ? cell(time / 1e3 / total.timed, 2) : blank,
               total.bytes && time > 0 ? cell(total.bytes / time, 2) : blank,
               ' ', escape(name));
    if (total.timed != total.count)
      text += concat(" (", total.count - total.timed, " not timed)");
    text += '\n';
  }
  return text;
}

class Summary final : public Sink {
public:
  explicit Summary(std::optional<int> rank) : rank(rank) {}

  void add(const HostSpan &span) override {
    int64_t time = span.end - span.start;
    if (span.kind == HostSpan::Wait)
      return waits.add(time);
    if (span.kind != HostSpan::Call) {
      loads.count += span.kind == HostSpan::Load;
      loads.nanoseconds += time;
      compiles[span.thread].push_back(span);
      return;
    }
    if (auto earlier = compiles.extract(span.thread))
      for (const HostSpan &compile : earlier.mapped())
        time -= compile.start >= span.start ? compile.end - compile.start : 0;
    rowOf(calls, span.name).add(time);
  }

  void add(const MemorySample &sample) override {
    auto &[inUse, reserved] = peaks[{sample.device, sample.use}];
    inUse = std::max(inUse, sample.inUse);
    reserved = std::max(reserved, sample.inUse + sample.cached);
  }

  void add(const backend::Activity &activity) override {
    rowOf(activity.bytes ? transfers : kernels, activity.name)
        .add(activity.isTimed() ? std::optional(activity.end - activity.start)
                                : std::nullopt,
             activity.bytes);
  }

  void finish(const Ending &ending) override {
    auto describe = [](const char *what, const Total &total, const char *each) {
      return concat(what, std::fixed, std::setprecision(3),
                    total.nanoseconds / 1e6, " ms in ", total.count, each,
                    total.count == 1 ? "\n" : "s\n");
    };
    std::string text =
        concat("mgpu: summary of process ", getpid(),
               rank ? concat(", rank ", *rank) : "", '\n',
               tabulate(kernels, "kernel"), tabulate(transfers, "copy or fill"),
               tabulate(calls, "call on the host"), '\n',
               describe("waiting: ", waits, " wait"),
               describe("compiling: ", loads, " module load"));
    for (const auto &[pool, peak] : peaks)
      text += concat("peak ", pool.second, " memory on device ", pool.first,
                     ": ", formatBytes(peak.first), " in use, ",
                     formatBytes(peak.second), " reserved\n");
    text += ending.leaks;
    if (!ending.clock.empty())
      text += concat("device times: from ", ending.clock, '\n');
    if (ending.lostActivities != 0)
      text += concat("lost by the profiler: ", ending.lostActivities,
                     " kernels, copies or fills\n");
    // In one piece, so that the tables of two ranks do not mix.
    std::fputs(text.c_str(), stderr);
  }

private:
  /// A JIT may make up new names for ever.
  static constexpr size_t rowLimit = 4096;

  static Total &rowOf(Totals &totals, std::string_view name) {
    if (auto known = totals.find(name); known != totals.end())
      return known->second;
    return totals[std::string(totals.size() < rowLimit ? name : "(others)")];
  }

  const std::optional<int> rank;
  Totals kernels, transfers, calls;
  Total waits, loads;
  /// By thread, since its last call ended. They do not count as a call's time.
  std::map<int, std::vector<HostSpan>> compiles;
  std::map<std::pair<int, std::string_view>, std::pair<uint64_t, uint64_t>>
      peaks;
};

} // namespace

std::unique_ptr<Sink> makeSummary(std::optional<int> rank) {
  return std::make_unique<Summary>(rank);
}

} // namespace mgpu::trace
