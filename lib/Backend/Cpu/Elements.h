// The types of number that tensor cores and tensor maps know.

#ifndef MGPU_BACKEND_CPU_ELEMENTS_H
#define MGPU_BACKEND_CPU_ELEMENTS_H

#include <cstdint>
#include <optional>
#include <string_view>

namespace mgpu::backend::cpu {

enum class Element : uint8_t {
  E4M3,
  E5M2,
  F16,
  BF16,
  TF32,
  F32,
  F64,
  B1,
  S4,
  U4,
  S8,
  U8,
  U16,
  S32,
  U32,
  S64,
  U64
};

struct ElementFormat {
  /// As PTX has it.
  std::string_view name;
  int bits;
  /// Both 0 for an integer.
  int exponentBits = 0, mantissaBits = 0;
};

constexpr ElementFormat elementFormats[] = {
    {"e4m3", 8, 4, 3},   {"e5m2", 8, 5, 2},   {"f16", 16, 5, 10},
    {"bf16", 16, 8, 7},  {"tf32", 32, 8, 10}, {"f32", 32, 8, 23},
    {"f64", 64, 11, 52}, {"b1", 1},           {"s4", 4},
    {"u4", 4},           {"s8", 8},           {"u8", 8},
    {"u16", 16},         {"s32", 32},         {"u32", 32},
    {"s64", 64},         {"u64", 64}};

constexpr const ElementFormat &formatOf(Element type) {
  return elementFormats[size_t(type)];
}
constexpr bool isFloat(Element type) { return type <= Element::F64; }
constexpr bool isSigned(Element type) { return formatOf(type).name[0] == 's'; }

constexpr std::optional<Element> elementNamed(std::string_view name) {
  for (const ElementFormat &format : elementFormats)
    if (format.name == name)
      return Element(&format - elementFormats);
  return std::nullopt;
}

/// How a number that does not fit is made to.
enum class Fit : uint32_t { Nearest, NearestAway, TowardZero };

/// Exact, but for integers of 64 bits. A tf32 loses the bits that it lacks.
double decode(Element type, uint64_t bits);
/// If it saturates, what is too large becomes the largest finite number.
uint64_t encode(Element type, double value, Fit fit = Fit::Nearest,
                bool saturates = false);

/// These take packed elements.
double loadElement(Element type, const char *elements, size_t index);
void storeElement(Element type, char *elements, size_t index, double value,
                  bool saturates = false);

} // namespace mgpu::backend::cpu

#endif
