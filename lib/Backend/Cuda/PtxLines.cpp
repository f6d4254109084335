#include "Backend/Cuda/PtxLines.h"

#include "Backend/Cuda/PtxWords.h"
#include "Support/Text.h"

#include <utility>

namespace mgpu::backend::cuda {

std::map<std::string, std::string> findKernelLines(std::string_view ptx) {
  std::map<std::string, std::string> places;
  if (ptx.find(".file") == ptx.npos)
    return places;
  std::map<std::string_view, std::string_view> files;
  // For each kernel, the number of its file, and its line.
  std::map<std::string_view, std::pair<std::string_view, std::string_view>>
      firsts;
  PtxWords words(ptx);
  std::string_view entry;
  for (auto word = words.next(); !word.empty(); word = words.next()) {
    if (word.ends_with(".entry")) {
      entry = words.next();
    } else if (word == ".func") {
      entry = {};
    } else if (word == ".loc" && !entry.empty()) {
      const std::string_view file = words.next();
      firsts[std::exchange(entry, {})] = {file, words.next()};
    } else if (word == ".file") {
      const std::string_view number = words.next();
      files[number] = words.quoted();
    }
  }
  for (const auto &[kernel, first] : firsts)
    if (auto file = files.find(first.first); file != files.end())
      places.emplace(kernel, concat(file->second, ":", first.second));
  return places;
}

} // namespace mgpu::backend::cuda
