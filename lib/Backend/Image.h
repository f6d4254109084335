// Images of device code, and the little that all back ends read of them.

#ifndef MGPU_BACKEND_IMAGE_H
#define MGPU_BACKEND_IMAGE_H

#include "Support/Error.h"

#include <any>
#include <cstring>
#include <elf.h>
#include <optional>
#include <string>
#include <string_view>

namespace mgpu::backend {

struct Image {
  /// A string, so that text is always followed by a NUL.
  std::string bytes;
  /// For text that the driver compiles; none for the driver's default.
  std::optional<int> optLevel;
  /// What a back end has read from the bytes, kept for the next load. Only one
  /// thread at a time may load an image.
  mutable std::any summary = {};
};

enum class ImageFormat { Elf, Fatbin, Bitcode, Text };

ImageFormat formatOf(std::string_view image);

/// How many bytes the headers of an ELF file or a fatbin say that it has. Fails
/// if a header lies past the end of `image`.
size_t declaredSize(std::string_view image);

/// The size of an image whose caller gave none.
size_t measureImage(const char *image);

/// The `size` bytes at `offset`. Fails if the image ends before them.
std::string_view slice(std::string_view image, uint64_t offset, uint64_t size);

template <typename Header>
Header readAt(std::string_view image, uint64_t offset) {
  Header header;
  slice(image, offset, sizeof header)
      .copy(reinterpret_cast<char *>(&header), sizeof header);
  return header;
}

Elf64_Shdr elfSection(std::string_view image, size_t index);
/// The string at `offset` in the section with the index `table`.
std::string_view elfName(std::string_view image, size_t table, size_t offset);

struct FatbinHeader {
  uint32_t magic;
  uint16_t version;
  uint16_t headerBytes;
  uint64_t payloadBytes;
};

} // namespace mgpu::backend

#endif
