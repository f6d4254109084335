// Kernels of some 200 instructions, for modules in any number. Each scrambles
// the word at its argument. Cubins.cmake makes the same ones ahead of time.

#ifndef MGPU_BENCH_DROPIN_SCRAMBLERS_H
#define MGPU_BENCH_DROPIN_SCRAMBLERS_H

#include <cstdint>
#include <string>
#include <vector>

namespace mgpu::bench {

/// The names are of one length, so that one can replace another in a cubin.
std::string nameKernel(size_t index);
std::string scramblersPtx(size_t count);
/// They differ only in the name of the first kernel.
std::vector<std::string> renamedCopies(const std::string &image, size_t count);
/// What a kernel makes of that word.
uint32_t scramble(uint32_t value);

} // namespace mgpu::bench

#endif
