// Splits PTX into words and single punctuation marks, without its comments and
// strings.

#ifndef MGPU_BACKEND_CUDA_PTXWORDS_H
#define MGPU_BACKEND_CUDA_PTXWORDS_H

#include <algorithm>
#include <cctype>
#include <string_view>

namespace mgpu::backend::cuda {

class PtxWords {
public:
  explicit PtxWords(std::string_view text)
      : rest(text.substr(0, text.find('\0'))) {}

  /// Empty at the end.
  std::string_view next() {
    while (!rest.empty()) {
      if (rest.starts_with("//"))
        skipPast("\n", 2);
      else if (rest.starts_with("/*"))
        skipPast("*/", 2);
      else if (rest.starts_with('"'))
        skipPast("\"", 1);
      else if (std::isspace(static_cast<unsigned char>(rest[0])))
        rest.remove_prefix(1);
      else
        break;
    }
    size_t length = std::ranges::find_if_not(rest, isInWord) - rest.begin();
    std::string_view word = rest.substr(0, std::max<size_t>(length, 1));
    rest.remove_prefix(word.size());
    return word;
  }

  /// What the next string holds.
  std::string_view quoted() {
    skipPast("\"", 0);
    std::string_view text = rest.substr(0, rest.find('"'));
    skipPast("\"", 0);
    return text;
  }

  void skipLine() { skipPast("\n", 0); }

  static bool isInWord(unsigned char c) {
    return std::isalnum(c) || c == '_' || c == '$' || c == '%' || c == '.';
  }

private:
  void skipPast(std::string_view end, size_t from) {
    size_t at = rest.find(end, from);
    rest.remove_prefix(at == rest.npos ? rest.size() : at + end.size());
  }

  std::string_view rest;
};

} // namespace mgpu::backend::cuda

#endif
