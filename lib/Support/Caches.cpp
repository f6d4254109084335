#include "Support/Caches.h"

#include <cstring>

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>
#endif

namespace mgpu {

#ifdef __x86_64__

void copyPastCaches(Address to, Address from, size_t bytes) {
  size_t whole = roundDown(bytes, sizeof(__m128i));
  auto *into = static_cast<__m128i *>(pointerTo(to));
#pragma GCC unroll 4
  for (size_t at = 0; at < whole; at += sizeof(__m128i))
    _mm_stream_si128(into++, _mm_loadu_si128(static_cast<__m128i_u *>(
                                 pointerTo(from + at))));
  std::memcpy(into, pointerTo(from + whole), bytes - whole);
  _mm_sfence();
}

[[gnu::target("clflushopt")]] void evictFromCaches(Address begin,
                                                   size_t bytes) {
  // Plain clflush waits for each line, which costs more than it saves.
  static const bool isQuick = [] {
    unsigned a = 0, b = 0, c = 0, d = 0;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_CLFLUSHOPT);
  }();
  constexpr size_t lineBytes = 64;
  for (size_t at = 0; isQuick && at < bytes; at += lineBytes)
    _mm_clflushopt(pointerTo(begin + at));
}

#else

void copyPastCaches(Address to, Address from, size_t bytes) {
  std::memcpy(pointerTo(to), pointerTo(from), bytes);
}

void evictFromCaches(Address, size_t) {}

#endif

} // namespace mgpu
