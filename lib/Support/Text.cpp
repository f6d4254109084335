#include "Support/Text.h"

#include <bit>
#include <iomanip>

namespace mgpu {

static constexpr std::string_view hexDigits = "0123456789abcdef";

/// The bytes of the printable character at the start, or 0 if there is none.
static size_t printableLength(std::string_view text) {
  auto lead = uint8_t(text[0]);
  if (lead < 0x80)
    return lead >= ' ' && lead != 0x7f;
  size_t length = std::countl_one(lead);
  if (length < 2 || length > 4 || length > text.size())
    return 0;
  uint32_t code = lead & (0x7f >> length);
  for (uint8_t byte : text.substr(1, length - 1)) {
    if (byte >> 6 != 2)
      return 0;
    code = code << 6 | (byte & 0x3f);
  }
  constexpr uint32_t least[] = {0xa0, 0x800, 0x10000};
  bool isSurrogate = code >> 11 == 0xd800 >> 11;
  return code >= least[length - 2] && code <= 0x10ffff && !isSurrogate ? length
                                                                       : 0;
}

std::string escape(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    auto first = uint8_t(text[0]);
    size_t length = printableLength(text);
    if (length == 0)
      escaped +=
          {'\\', 'u', '0', '0', hexDigits[first / 16], hexDigits[first % 16]};
    else if (first == '"' || first == '\\')
      escaped += '\\';
    escaped += text.substr(0, length);
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return escaped;
}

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
  std::string text;
  for (size_t i = 0; i < sizeof bytes; ++i) {
    if (i >= 4 && i <= 10 && i % 2 == 0)
      text += '-';
    text +=
        {hexDigits[uint8_t(bytes[i]) / 16], hexDigits[uint8_t(bytes[i]) % 16]};
  }
  return text;
}

} // namespace mgpu
