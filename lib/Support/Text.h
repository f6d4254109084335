// Building messages.

#ifndef MGPU_SUPPORT_TEXT_H
#define MGPU_SUPPORT_TEXT_H

#include <cstdint>
#include <locale>
#include <sstream>
#include <string>

namespace mgpu {

template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

template <typename Range>
std::string join(const Range &items, const char *separator = ", ") {
  std::string text;
  for (const auto &item : items)
    text += concat(text.empty() ? "" : separator, item);
  return text;
}

/// Safe inside a JSON string and on a terminal. A byte that is not UTF-8 shows
/// as the character of its number.
std::string escape(std::string_view text);

/// "512 bytes", "1.5 GiB".
std::string formatBytes(uint64_t bytes);

/// "0x7f00".
std::string formatAddress(uintptr_t address);

/// Hexadecimal, in groups of 8, 4, 4, 4 and 12 digits.
std::string formatUuid(const char (&bytes)[16]);

} // namespace mgpu

#endif
