// What a fuzz target checks besides the lack of a crash.

#ifndef MGPU_TEST_FUZZ_PROPERTY_H
#define MGPU_TEST_FUZZ_PROPERTY_H

#include <cstdio>
#include <cstdlib>
#include <string_view>

/// Each target defines this.
void checkInput(std::string_view input);

// NOLINTNEXTLINE(misc-definitions-in-headers, readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *bytes, size_t size) {
  checkInput({bytes, size});
  return 0;
}

inline void property(bool holds, const char *what) {
  if (holds)
    return;
  std::fprintf(stderr, "it does not hold that %s\n", what);
  std::abort();
}

#endif
