// Device code for tests. Each kernel has a twin in the simulated driver, so a
// test that uses them runs on both drivers. Pointers are to uint32_t and other
// arguments are uint32_t, unless noted. Every image is followed by a NUL.
// Kernels/*.ll holds the same kernels for the CPU device and for HIP.

#ifndef MGPU_TEST_SUPPORT_TESTKERNELS_H
#define MGPU_TEST_SUPPORT_TESTKERNELS_H

#include <cstdint>
#include <string>
#include <string_view>

namespace mgpu::test {

/// One module in each format. The fatbin holds the two cubins and no PTX.
struct ModuleImages {
  std::string_view ptx, cubinSm80, cubinSm90, fatbin;
};

/// No device variables. These take any one-dimensional grid and block:
///   empty()
///   fill(data, value, count)
///   add(data, addend, count)
///   copy(dst, src, count)
/// and these take one thread:
///   delay(microseconds)
///   wait_for(flag)              spins until *flag != 0
///   meet(counter, result)       ++*counter, spins until it is 2; *result = 1
///   store_through(slot, value)  **slot = value
///   fault()                     stores to null
///   shared(out, bytes)          holds a static shared byte and touches dynamic
///                               byte `bytes - 1`; *out = bytes
/// A GPU gives up spinning after five seconds and the CPU device after twenty;
/// `wait_for` then traps, and `meet` writes 0. The simulator fails a wait for
/// such a kernel after two, as a violation.
ModuleImages statelessModule();

/// bump(out): *out = ++counter, a device variable that starts at 41.
ModuleImages bumpModule();

/// geometry(out): writes x, y and z of the grid, block and cluster. For sm_90.
std::string_view geometryPtx();

/// hello(value): prints "hello <value>\n" with vprintf.
std::string_view helloPtx();

/// answer(out): *out = number.
std::string answerPtx(uint32_t number);

} // namespace mgpu::test

#endif
