// Tells apart kernels of one name in different modules, as MLIR's outlining
// makes them. Not thread safe.

#ifndef MGPU_RUNTIME_OBSERVE_KERNELNAMES_H
#define MGPU_RUNTIME_OBSERVE_KERNELNAMES_H

#include "Backend/Activity.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace mgpu::trace {

class KernelNames {
public:
  void noteLoaded(const std::string &name, size_t imageHash,
                  const std::string &place) {
    if (byName.size() >= limit && !byName.contains(name))
      return;
    Namesakes &namesakes = byName[name];
    // Nothing tells which of several places is meant.
    namesakes.place =
        namesakes.images.empty() || namesakes.place == place ? place : "";
    if (namesakes.images.size() < limit)
      namesakes.images.insert(imageHash);
  }

  /// From the second that runs on, they are `name #2` and so on. One with a
  /// source line is `name at line`. Else empty.
  std::string labelOf(const backend::Activity &activity) {
    auto found = byName.find(activity.name);
    if (found == byName.end())
      return "";
    auto &[images, seen, place] = found->second;
    if (!place.empty() || !activity.kernel)
      return place.empty() ? "" : found->first + " at " + place;
    size_t index = std::ranges::find(seen, activity.kernel) - seen.begin();
    // More than that are the same kernels, loaded again.
    if (index >= images.size())
      return "";
    if (index == seen.size())
      seen.push_back(activity.kernel);
    return index == 0 ? "" : found->first + " #" + std::to_string(index + 1);
  }

private:
  /// A JIT may make up new kernels for ever.
  static constexpr size_t limit = 4096;

  struct Namesakes {
    std::set<size_t> images;
    std::vector<const void *> seen;
    std::string place;
  };

  std::map<std::string, Namesakes, std::less<>> byName;
};

} // namespace mgpu::trace

#endif
