// Stands in for Driver.cpp in a build without the CUDA toolkit.

#include "Device.h"

namespace mgpu::bench {

Device queryDevice() { return {}; }
size_t queryFreeBytes() { return 0; }
void enterContext() {}
void clearContext() {}
void *createDriverStream() { return nullptr; }

} // namespace mgpu::bench
