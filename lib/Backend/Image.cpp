#include "Backend/Image.h"

#include "Backend/Bundle.h"

#include <algorithm>

namespace mgpu::backend {

ImageFormat formatOf(std::string_view image) {
  auto hasMagic = [&](const char *magic) {
    return image.size() >= 4 && std::memcmp(&image[0], magic, 4) == 0;
  };
  if (hasMagic(ELFMAG))
    return ImageFormat::Elf;
  if (hasMagic("\x50\xED\x55\xBA"))
    return ImageFormat::Fatbin;
  // The second is the wrapper that LLVM puts around bitcode for some targets.
  if (hasMagic("BC\xC0\xDE") || hasMagic("\xDE\xC0\x17\x0B"))
    return ImageFormat::Bitcode;
  return ImageFormat::Text;
}

std::string_view slice(std::string_view image, uint64_t offset, uint64_t size) {
  if (offset > image.size() || size > image.size() - offset)
    fail(Failure::InvalidImage, "the image is truncated or corrupt: it has ",
         image.size(), " bytes, but refers to ", size, " at offset ", offset);
  return image.substr(offset, size);
}

Elf64_Shdr elfSection(std::string_view image, size_t index) {
  return readAt<Elf64_Shdr>(image, readAt<Elf64_Ehdr>(image, 0).e_shoff +
                                       index * sizeof(Elf64_Shdr));
}

std::string_view elfName(std::string_view image, size_t table, size_t offset) {
  Elf64_Shdr strings = elfSection(image, table);
  std::string_view text = slice(image, strings.sh_offset, strings.sh_size);
  text = text.substr(std::min(offset, text.size()));
  return text.substr(0, text.find('\0'));
}

size_t declaredSize(std::string_view image) {
  size_t end = 0;
  auto cover = [&](uint64_t offset, uint64_t size) {
    end = std::max(end, offset + slice(image, offset, size).size());
  };
  if (formatOf(image) == ImageFormat::Fatbin) {
    auto header = readAt<FatbinHeader>(image, 0);
    cover(header.headerBytes, header.payloadBytes);
    return end;
  }
  auto header = readAt<Elf64_Ehdr>(image, 0);
  // Any other header would be misread, and lead outside an image of no size.
  if (header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_ident[EI_DATA] == ELFDATA2MSB)
    fail(Failure::InvalidImage,
         "the image is a 32-bit or big-endian ELF file, which no device takes");
  cover(0, sizeof header);
  cover(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  cover(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  for (size_t i = 0; i < header.e_shnum; ++i) {
    Elf64_Shdr section = elfSection(image, i);
    // Some of a vendor's own section types, like SHT_NOBITS, take no space.
    if (section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC)
      cover(section.sh_offset, section.sh_size);
  }
  return end;
}

size_t measureImage(const char *image) {
  // No magic number holds a NUL, and every binary format has one soon after.
  std::string_view text = image;
  // NOLINTNEXTLINE(bugprone-string-constructor): only the headers are read.
  const std::string_view unbounded(image, UINT32_MAX);
  if (isBundle(text))
    return std::ranges::max(readBundle(unbounded).images, {},
                            [](std::string_view part) { return part.end(); })
               .end() -
           image;
  switch (formatOf(text)) {
  case ImageFormat::Text:
    return text.size();
  case ImageFormat::Bitcode:
    refuse("the size of a bitcode image must be given");
  default:
    return declaredSize(unbounded);
  }
}

} // namespace mgpu::backend
