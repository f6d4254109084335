#include "DropIn/DropIn.h"

namespace mgpu::bench {

void addDropIn(std::vector<Benchmark> &benchmarks, const Options &options) {
  for (auto list : {listStreamPatterns, listTransferPatterns,
                    listModulePatterns, listHostMemoryPatterns})
    for (Pattern &pattern : list(options)) {
      pattern.name.insert(0, "drop-in/");
      benchmarks.push_back(toBenchmark(pattern));
    }
}

} // namespace mgpu::bench
