// Stands in for what needs the driver, in a build without the CUDA toolkit.

#include "Device.h"
#include "Floor.h"

namespace mgpu::bench {

Device queryDevice() { return {}; }
size_t queryFreeBytes() { return 0; }
void enterContext() {}
void clearContext() {}
void *createDriverStream() { return nullptr; }
void floors::launchFirst(size_t) {}
std::string floors::assemble(const std::string &) { return {}; }

} // namespace mgpu::bench
