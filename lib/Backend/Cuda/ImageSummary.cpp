#include "Backend/Cuda/ImageSummary.h"

#include "Backend/Cuda/PtxLines.h"
#include "Backend/Cuda/PtxWords.h"
#include "Backend/Image.h"
#include "Backend/Libraries.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace mgpu::backend::cuda {
namespace {

void addCount(std::string_view kernel, size_t count, ImageSummary &summary) {
  // The driver corrects a count that is too high for the entry that it picked.
  size_t &known = summary.parameterCounts[std::string(kernel)];
  known = std::max(known, count);
}

/// `words` are those after a kernel's name.
size_t countParameters(PtxWords words) {
  if (words.next() != "(")
    return 0;
  size_t count = 0;
  for (auto word = words.next(); !word.empty() && word != ")";
       word = words.next())
    count += count == 0 || word == ",";
  return count;
}

/// From a section .nv.info.KERNEL. None unless two of its attributes agree.
std::optional<size_t> countParameters(std::string_view attributes) {
  struct Attribute {
    uint8_t format, name;
    uint16_t value;
  };
  constexpr uint8_t hasPayload = 4;
  constexpr uint8_t parameter = 0x17, largeParameter = 0x45, totalBytes = 0x19;
  size_t count = 0, bytes = 0;
  for (size_t at = 0; at < attributes.size(); at += sizeof(Attribute)) {
    auto [format, name, value] = readAt<Attribute>(attributes, at);
    count += name == parameter || name == largeParameter;
    bytes += name == totalBytes ? value : 0;
    at += format == hasPayload ? value : 0;
  }
  return (count == 0) == (bytes == 0) ? std::optional(count) : std::nullopt;
}

void addPtx(std::string_view text, ImageSummary &summary) {
  summary.ptx = {text};
  summary.places = findKernelLines(text);
  PtxWords words(text);
  int parentheses = 0;
  for (auto word = words.next(); !word.empty(); word = words.next()) {
    parentheses += (word == "(") - (word == ")");
    // Directives need no space between them.
    if (word.ends_with(".entry")) {
      std::string_view name = words.next();
      summary.kernelNames.emplace(name);
      addCount(name, countParameters(words), summary);
    } else if (word == ".target")
      summary.architectures.emplace(words.next());
    else if (word == "vprintf")
      summary.mayPrint = true;
    // In a parameter list, a state space only describes a pointer.
    else if (parentheses == 0 && word.starts_with('.') &&
             (word.find(".global") != word.npos ||
              word.find(".const") != word.npos))
      summary.mayHaveGlobals = true;
  }
}

void addCubin(std::string_view image, ImageSummary &summary) {
  auto header = readAt<Elf64_Ehdr>(image, 0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_CUDA)
    fail(Failure::InvalidImage, "the image is an ELF file for machine ",
         header.e_machine, ", not a 64-bit cubin");
  image = image.substr(0, declaredSize(image));
  unsigned flags =
      header.e_ident[EI_ABIVERSION] >= 8 ? header.e_flags >> 8 : header.e_flags;
  summary.architectures.insert(concat("sm_", flags & 0xff));

  // With 65,280 sections or more, the count is kept elsewhere.
  if (header.e_shnum == 0)
    summary.mayHaveGlobals = summary.mayPrint = true;
  for (size_t i = 0; i < header.e_shnum; ++i) {
    Elf64_Shdr current = elfSection(image, i);
    std::string_view title = elfName(image, header.e_shstrndx, current.sh_name);
    // The host can write a program's constants, which are in bank 3.
    if (current.sh_size != 0 &&
        (title.starts_with(".nv.global") || title == ".nv.constant3"))
      summary.mayHaveGlobals = true;
    // The attributes are not documented, so a later ABI's are left alone.
    if (std::string_view info = ".nv.info.";
        title.starts_with(info) && header.e_ident[EI_ABIVERSION] <= 8)
      if (auto count =
              countParameters(slice(image, current.sh_offset, current.sh_size)))
        addCount(title.substr(info.size()), *count, summary);
    if (current.sh_type != SHT_SYMTAB)
      continue;
    for (size_t at = 0; at < current.sh_size; at += sizeof(Elf64_Sym)) {
      constexpr unsigned entryPointFlag = 0x10;
      auto symbol = readAt<Elf64_Sym>(image, current.sh_offset + at);
      auto name = elfName(image, current.sh_link, symbol.st_name);
      summary.mayPrint |= name == "vprintf";
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
          (symbol.st_other & entryPointFlag))
        summary.kernelNames.emplace(name);
    }
  }
}

struct FatbinEntry {
  uint16_t kind;
  uint16_t version;
  uint32_t headerBytes;
  uint64_t payloadBytes;
  uint32_t compressedBytes;
  uint32_t unused[2];
  uint32_t architecture;
};

/// Follows the entry in all but the oldest fatbins.
struct FatbinPacking {
  uint64_t name;
  uint64_t flags;
  uint64_t reserved;
  uint64_t unpackedBytes;
};

void addFatbin(std::string_view image, ImageSummary &summary) {
  constexpr uint16_t ptxKind = 1;
  image = image.substr(0, declaredSize(image));
  bool sawCode = false, sawOpaque = false;
  std::set<uint32_t> architectures;
  std::multiset<uint16_t> kinds;
  size_t at = readAt<FatbinHeader>(image, 0).headerBytes;
  while (at < image.size()) {
    auto entry = readAt<FatbinEntry>(image, at);
    if (entry.headerBytes < sizeof entry ||
        entry.compressedBytes > entry.payloadBytes)
      fail(Failure::InvalidImage, "the fatbin is corrupt at offset ", at);
    auto payload = slice(image, at + entry.headerBytes, entry.payloadBytes);
    size_t start =
        std::exchange(at, at + entry.headerBytes + entry.payloadBytes);
    summary.architectures.insert(concat("sm_", entry.architecture));
    architectures.insert(entry.architecture);
    kinds.insert(entry.kind);
    if (entry.compressedBytes != 0 && entry.kind == ptxKind &&
        entry.headerBytes >= sizeof entry + sizeof(FatbinPacking)) {
      using enum ImageSummary::Ptx::Packing;
      constexpr uint64_t zstdFlag = 0x8000;
      auto packing = readAt<FatbinPacking>(image, start + sizeof entry);
      summary.ptx = {payload.substr(0, entry.compressedBytes),
                     packing.flags & zstdFlag ? Zstd : Lz4,
                     packing.unpackedBytes};
    }
    bool isCubin = formatOf(payload) == ImageFormat::Elf;
    bool isReadable =
        entry.compressedBytes == 0 && (isCubin || entry.kind == ptxKind);
    if (isReadable)
      isCubin ? addCubin(payload, summary) : addPtx(payload, summary);
    (isReadable ? sawCode : sawOpaque) = true;
  }
  // A cubin is taken for the build of the one PTX beside it, which is what MLIR
  // writes. Builds for different chips may come from different code.
  bool isOneBuild = architectures.size() == 1 &&
                    std::ranges::adjacent_find(kinds) == kinds.end();
  if (!isOneBuild)
    summary.ptx = {};
  if (!sawCode || (sawOpaque && !isOneBuild))
    summary.mayHaveGlobals = summary.mayPrint = true;
}

} // namespace

std::string ImageSummary::Ptx::unpack() const {
  constexpr size_t longestText = size_t{1} << 28;
  if (packing == Plain)
    return std::string(bytes);
  if (unpackedBytes > longestText || bytes.size() > longestText)
    return "";
  std::string text(unpackedBytes, '\0');
  size_t written = 0;
  attempt([&] {
    if (packing == Zstd)
      written = SharedLibrary(libraries::zstd)
                    .require<size_t(void *, size_t, const void *, size_t)>(
                        "ZSTD_decompress")(text.data(), text.size(),
                                           bytes.data(), bytes.size());
    else
      written = SharedLibrary(libraries::lz4)
                    .require<int(const char *, char *, int, int)>(
                        "LZ4_decompress_safe")(bytes.data(), text.data(),
                                               bytes.size(), text.size());
  });
  return written == text.size() ? text : "";
}

ImageSummary summarize(std::string_view image) {
  ImageSummary summary;
  switch (formatOf(image)) {
  case ImageFormat::Elf:
    addCubin(image, summary);
    break;
  case ImageFormat::Fatbin:
    addFatbin(image, summary);
    break;
  case ImageFormat::Bitcode:
    fail(Failure::InvalidImage,
         "the image is LLVM bitcode, which is for the CPU device; set "
         "MGPU_BACKEND=cpu, or compile for the GPU with "
         "cubin-format=isa, bin or fatbin");
  case ImageFormat::Text:
    if (image.substr(0, image.find('\0')).find(".version") == image.npos)
      fail(Failure::InvalidImage, "the image is not a cubin, a fatbin or PTX, "
                                  "which starts with a .version directive");
    addPtx(image, summary);
    break;
  }
  return summary;
}

} // namespace mgpu::backend::cuda
