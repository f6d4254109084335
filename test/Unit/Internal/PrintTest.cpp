#include "Backend/Cpu/Print.h"

#include <cstring>
#include <gmock/gmock.h>

/// Packs the values as a kernel does, with nothing to read behind them.
template <typename... Values>
static std::string print(const char *format, Values... values) {
  std::vector<char> packed;
  [[maybe_unused]] auto add = [&](auto value) {
    size_t at =
        (packed.size() + sizeof value - 1) / sizeof value * sizeof value;
    packed.resize(at + sizeof value);
    std::memcpy(&packed[at], &value, sizeof value);
  };
  (add(values), ...);
  return mgpu::backend::cpu::formatPacked(format, packed.data());
}

TEST(FormatPacked, ReadsEachArgumentAtItsOwnAlignment) {
  EXPECT_EQ(
      print("%d %f %c %s %u %lld", -1, 0.5, int{'x'}, "text", -1, INT64_MIN),
      "-1 0.500000 x text 4294967295 -9223372036854775808");
}

TEST(FormatPacked, KeepsFlagsWidthsAndLengths) {
  EXPECT_EQ(print("%+05d|%-4x|%#o|%8.2e|%.2s", 7, 255, 8, 1250.0, "text"),
            "+0007|ff  |010|1.25e+03|te");
  EXPECT_EQ(print("%hhd %hu %zx %lf", 511, 65537, UINT64_MAX, 2.0),
            "-1 1 ffffffffffffffff 2.000000");
  EXPECT_EQ(print("%5000d", 1).size(), 5000u);
  EXPECT_EQ(print("a%cb", 0), std::string("a\0b", 3));
}

TEST(FormatPacked, AStarTakesAnArgument) {
  EXPECT_EQ(print("%*d|%*d|%.*f", 3, 1, -3, 2, 1, 0.5), "  1|2  |0.5");
  // As in C, a negative precision counts as none.
  EXPECT_EQ(print("%.*f", -1, 0.5), "0.500000");
}

TEST(FormatPacked, WhatIsNoConversionTakesNoArgument) {
  EXPECT_EQ(print("100%% %n %ls %y %d", 5), "100% %n %ls %y 5");
  for (const char *unfinished : {"", "%", "%-5", "%ll"})
    EXPECT_EQ(print(unfinished), unfinished);
}

TEST(FormatPacked, MissingArgumentsAreZero) {
  EXPECT_EQ(print("%d %g"), "0 0");
}
