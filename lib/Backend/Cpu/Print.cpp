#include "Backend/Cpu/Print.h"

#include "Backend/Cpu/Arena.h"

#include <cstdio>
#include <cstring>

namespace mgpu::backend::cpu {
namespace {

class PackedFormatter {
public:
  explicit PackedFormatter(const char *arguments) : arguments(arguments) {}

  /// Converts the specification at `percent`, and gives its end.
  const char *convert(const char *percent) {
    const char *at = percent + 1;
    std::string specification = "%";
    for (; isOneOf(*at, "-+ #0123456789.*"); ++at) {
      std::string part =
          *at == '*' ? std::to_string(next<int>()) : std::string{*at};
      // A negative precision counts as none.
      if (*at == '*' && part[0] == '-' && specification.back() == '.')
        specification.pop_back();
      else
        specification += part;
    }
    bool wide = false;
    for (; isOneOf(*at, "hlzjt"); ++at) {
      wide |= *at != 'h';
      specification += *at == 'h' ? "h" : "";
    }

    if (isOneOf(*at, "diouxX") && wide)
      append(specification + "ll" + *at, next<long long>());
    else if (isOneOf(*at, "diouxXc") && !wide)
      append(specification + *at, next<int>());
    else if (isOneOf(*at, "aAeEfFgG"))
      append(specification + *at, next<double>());
    else if (*at == 's' && !wide)
      append(specification + *at, elementsAt<char>(next<Address>()));
    else if (*at == 'p' && !wide)
      append(specification + *at, next<void *>());
    else if (*at == '%')
      text += '%';
    else
      text.append(percent, at + (*at != 0));
    return at + (*at != 0);
  }

  std::string text;

private:
  static bool isOneOf(char c, std::string_view set) {
    return set.find(c) != set.npos;
  }

  template <typename Value>
  Value next() {
    Value value{};
    offset = roundUp(offset, sizeof value);
    if (arguments)
      std::memcpy(&value, arguments + offset, sizeof value);
    offset += sizeof value;
    return value;
  }

  template <typename Value>
  void append(const std::string &specification, Value value) {
    int length = std::snprintf(nullptr, 0, specification.c_str(), value);
    std::string piece(std::max(length, 0), '\0');
    std::snprintf(piece.data(), piece.size() + 1, specification.c_str(), value);
    text += piece;
  }

  const char *arguments;
  size_t offset = 0;
};

} // namespace

std::string formatPacked(const char *format, const char *arguments) {
  PackedFormatter formatter(arguments);
  while (*format) {
    if (*format == '%')
      format = formatter.convert(format);
    else
      formatter.text += *format++;
  }
  return formatter.text;
}

int devicePrintf(const char *format, const char *arguments) {
  std::string text = formatPacked(format, arguments);
  return static_cast<int>(std::fwrite(text.data(), 1, text.size(), stdout));
}

} // namespace mgpu::backend::cpu
