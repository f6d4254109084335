// The drop-in rows: awkward patterns, on which mgpu must keep up with the peer.

#ifndef MGPU_BENCH_DROPIN_DROPIN_H
#define MGPU_BENCH_DROPIN_DROPIN_H

#include "DropIn/Kernels.h"
#include "Loops.h"
#include "Pattern.h"

namespace mgpu::bench {

std::vector<Pattern> listStreamPatterns(const Options &options);
std::vector<Pattern> listTransferPatterns(const Options &options);
std::vector<Pattern> listModulePatterns(const Options &options);
std::vector<Pattern> listHostMemoryPatterns(const Options &options);

/// The simulated driver, which --quick is for, runs no kernels.
inline bool checksKernels(const Options &options) { return !options.quick; }

} // namespace mgpu::bench

#endif
