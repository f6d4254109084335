// What tests need in order to run on the CPU device and on HIP.

#ifndef MGPU_TEST_SUPPORT_CPUDEVICE_H
#define MGPU_TEST_SUPPORT_CPUDEVICE_H

#include <cstdint>
#include <string>

namespace mgpu::test {

/// Whether MGPU_BACKEND was cpu when this was first called.
bool onCpu();

/// On the CPU device, ends the test as skipped, even from inside a helper. What
/// it has checked so far still counts. Only for the test's own thread.
void skipOnCpu(const char *needed);
/// The same on HIP, and on either.
void skipOnHip(const char *needed);
void skipUnlessCuda(const char *needed);

/// Where the host can look at a block of the CPU device, unknown to mgpu.
uint32_t *behindTheScenes(uint32_t *onDevice);

/// The path of something in the build tree, wherever that is now.
std::string inBuildTree(const std::string &path);

/// Kernels/`name`.ll, assembled.
std::string bitcode(const std::string &name);

/// The same, compiled for gfx90a.
std::string codeObject(const std::string &name);

} // namespace mgpu::test

#endif
