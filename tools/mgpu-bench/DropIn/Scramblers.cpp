#include "DropIn/Scramblers.h"

#include "DropIn/Kernels.h"

namespace mgpu::bench {

static constexpr uint32_t firstAddend = 3, lastAddend = 72;

std::string nameKernel(size_t index) {
  return 'k' + std::to_string(10'000 + index);
}

std::string scramblersPtx(size_t count) {
  std::string body, text = ptxHeader;
  for (uint32_t addend = firstAddend; addend <= lastAddend; ++addend)
    body += "mad.lo.u32 v, v, v, " + std::to_string(addend) +
            "; shr.u32 w, v, 7; xor.b32 v, v, w;\n";
  for (size_t i = 0; i < count; ++i)
    text += ".visible .entry " + nameKernel(i) +
            "(.param .u64 word) {\n.reg .u64 a; .reg .u32 v, w;\n"
            "ld.param.u64 a, [word];\nld.global.u32 v, [a];\n" +
            body + "st.u32 [a], v;\nret;\n}\n";
  return text;
}

std::vector<std::string> renamedCopies(const std::string &image, size_t count) {
  std::vector<std::string> images(count, image);
  const std::string first = nameKernel(0);
  for (size_t i = 1; i < count; ++i)
    for (size_t at = 0; (at = images[i].find(first, at)) != std::string::npos;)
      images[i].replace(at, first.size(), nameKernel(i));
  return images;
}

uint32_t scramble(uint32_t value) {
  for (uint32_t addend = firstAddend; addend <= lastAddend; ++addend) {
    value = value * value + addend;
    value ^= value >> 7;
  }
  return value;
}

} // namespace mgpu::bench
