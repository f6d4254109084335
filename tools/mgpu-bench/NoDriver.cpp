// Stands in for Driver.cpp in a build without the CUDA toolkit.

#include "Device.h"

namespace mgpu::bench {

Device queryDevice() { return {}; }
size_t queryFreeBytes() { return 0; }
void clearContext() {}

} // namespace mgpu::bench
