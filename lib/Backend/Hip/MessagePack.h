// The part of MessagePack that a code object's metadata uses. LLVM has a
// reader, but the library must not depend on LLVM.

#ifndef MGPU_BACKEND_HIP_MESSAGEPACK_H
#define MGPU_BACKEND_HIP_MESSAGEPACK_H

#include "Support/Error.h"

#include <string_view>
#include <vector>

namespace mgpu::backend::hip {

/// Its text points into the bytes that it was read from.
struct Packed {
  /// Takes one value from the front of `bytes`.
  static Packed read(std::string_view &bytes, int depth = 0) {
    auto take = [&](uint64_t size) {
      if (size > bytes.size() || depth > 16)
        fail(Failure::InvalidImage, "the code object's metadata is corrupt");
      std::string_view taken = bytes.substr(0, size);
      bytes.remove_prefix(size);
      return taken;
    };
    auto integer = [&](int size) {
      uint64_t value = 0;
      for (unsigned char byte : take(size))
        value = value << 8 | byte;
      return value;
    };
    Packed value;
    uint64_t count = 0;
    const uint64_t tag = integer(1);
    auto isIn = [&](uint64_t low, uint64_t high) {
      return low <= tag && tag <= high;
    };
    if (tag < 0x80)
      value.number = tag;
    else if (isIn(0xcc, 0xd3))
      value.number = integer(1 << (tag & 3));
    else if (isIn(0xa0, 0xbf))
      value.text = take(tag & 0x1f);
    else if (isIn(0xd9, 0xdb))
      value.text = take(integer(1 << (tag - 0xd9)));
    else if (isIn(0x80, 0x9f))
      count = (tag & 0xf) * (tag < 0x90 ? 2 : 1);
    else if (isIn(0xdc, 0xdf))
      count = integer(2 << (tag & 1)) * (tag < 0xde ? 1 : 2);
    else if (isIn(0xc4, 0xcb) || isIn(0xd4, 0xd8))
      fail(Failure::InvalidImage,
           "the code object's metadata has a value of unknown type ", tag);
    // The rest are nil, booleans and small negative numbers: a tag alone.
    while (count-- != 0)
      value.items.push_back(read(bytes, depth + 1));
    return value;
  }

  /// A map's value for the key, or an empty one.
  const Packed &operator[](std::string_view key) const {
    for (size_t i = 0; i + 1 < items.size(); i += 2)
      if (items[i].text == key)
        return items[i + 1];
    static const Packed *const none = new Packed;
    return *none;
  }

  uint64_t number = 0;
  std::string_view text;
  /// An array's elements, or a map's keys and values in turn.
  std::vector<Packed> items;
};

} // namespace mgpu::backend::hip

#endif
