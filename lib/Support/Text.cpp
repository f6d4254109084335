#include "Support/Text.h"

#include <iomanip>

namespace mgpu {

std::string formatBytes(uint64_t bytes) {
  if (bytes < 1024)
    return concat(bytes, bytes == 1 ? " byte" : " bytes");
  double value = static_cast<double>(bytes) / 1024;
  const char *prefix = "KMGTPE";
  for (; value >= 1024; ++prefix)
    value /= 1024;
  return concat(std::setprecision(4), value, ' ', *prefix, "iB");
}

std::string formatAddress(uintptr_t address) {
  return concat("0x", std::hex, address);
}

} // namespace mgpu
