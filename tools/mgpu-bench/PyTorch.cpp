#include "PyTorch.h"

#include <sstream>
#include <utility>

namespace mgpu::bench {

PyTorch::PyTorch(const Options &options, Backend backend)
    : ask(startConversation({options.python,
                             options.dataDir / "pytorch_peer.py",
                             nameBackend(backend)})) {}

static void writeJson(std::ostream &out, const Sizes &numbers) {
  for (char before = '['; int64_t number : numbers)
    out << std::exchange(before, ',') << number;
  out << ']';
}

Loop PyTorch::makeLoop(const Shape &shape) const {
  constexpr const char *kinds[] = {"copy",    "fill",        "gather",
                                   "scatter", "scatter-add", "batch"};
  std::ostringstream request;
  request << "[\"" << kinds[shape.kind] << "\"," << shape.elementBytes << ',';
  writeJson(request, shape.sizes);
  for (const View &view : {shape.destination, shape.source}) {
    writeJson(request << ",[", view.strides);
    request << ',' << view.offset << ']';
  }
  ask(request.str() + ']');
  return {
      [this](size_t count) { return std::stod(ask(std::to_string(count))); }};
}

} // namespace mgpu::bench
