// Counts how many ranges cover each address. Not thread safe.

#ifndef MGPU_RUNTIME_MEMORY_RANGECOUNTER_H
#define MGPU_RUNTIME_MEMORY_RANGECOUNTER_H

#include "Support/Address.h"

#include <algorithm>
#include <map>
#include <vector>

namespace mgpu {

class RangeCounter {
public:
  void add(Range range, int64_t times) {
    if (range.empty())
      return;
    auto last = split(range.end);
    auto first = split(range.begin);
    for (auto step = first; step != last; ++step)
      step->second += times;
    mergeWithPrevious(last);
    mergeWithPrevious(first);
  }

  /// The longest runs inside `range` that are covered.
  std::vector<Range> covered(Range range) const {
    std::vector<Range> runs;
    for (Address at = range.begin; at < range.end;) {
      auto next = steps.upper_bound(at);
      Address end =
          next == steps.end() ? range.end : std::min(next->first, range.end);
      if (countBefore(next) > 0) {
        if (runs.empty() || runs.back().end != at)
          runs.push_back({at});
        runs.back().end = end;
      }
      at = end;
    }
    return runs;
  }

private:
  /// The count from each address up to the next.
  using Steps = std::map<Address, int64_t>;

  int64_t countBefore(Steps::const_iterator step) const {
    return step == steps.begin() ? 0 : std::prev(step)->second;
  }

  Steps::iterator split(Address at) {
    return steps.emplace(at, countBefore(steps.upper_bound(at))).first;
  }

  void mergeWithPrevious(Steps::iterator step) {
    if (step->second == countBefore(step))
      steps.erase(step);
  }

  Steps steps;
};

} // namespace mgpu

#endif
