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

std::string formatUuid(const char (&bytes)[16]) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (size_t i = 0; i < sizeof bytes; ++i) {
    if (i >= 4 && i <= 10 && i % 2 == 0)
      text += '-';
    text += {digits[uint8_t(bytes[i]) / 16], digits[uint8_t(bytes[i]) % 16]};
  }
  return text;
}

} // namespace mgpu
