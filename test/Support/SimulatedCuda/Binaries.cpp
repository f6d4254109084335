// Reads cubins and fatbins.

#include "Support/SimulatedCuda/Image.h"

#include <algorithm>
#include <cstring>
#include <elf.h>

using namespace mgpu::test;
using namespace mgpu::test::cuda;

/// Images need not be aligned.
template <typename T>
static T load(const char *bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}

static bool runsOn(unsigned built, unsigned device) {
  return built / 10 == device / 10 && built <= device;
}

/// `info` is a kernel's .nv.info section: records of a format byte, a tag byte
/// and 16 bits that are either a value or the size of what follows.
static std::vector<Kernel::Parameter> readParameters(std::string_view info) {
  constexpr char sizedFormat = 4, parameterTag = 0x17;
  std::vector<Kernel::Parameter> parameters;
  for (size_t at = 0; at + 4 <= info.size();) {
    const char *record = &info[at];
    if (record[1] == parameterTag)
      parameters.push_back(
          {load<uint16_t>(record + 10), load<uint32_t>(record + 12) >> 18});
    at += 4 + (record[0] == sizedFormat ? load<uint16_t>(record + 2) : 0);
  }
  std::ranges::sort(parameters, {}, &Kernel::Parameter::offset);
  return parameters;
}

static Image readCubin(const char *bytes, unsigned arch) {
  auto header = load<Elf64_Ehdr>(bytes);
  if (header.e_machine != EM_CUDA)
    throw BadImage{CUDA_ERROR_INVALID_IMAGE};
  unsigned shift = header.e_ident[EI_ABIVERSION] == 8 ? 8 : 0;
  if (!runsOn((header.e_flags >> shift) & 0xff, arch))
    throw BadImage{CUDA_ERROR_NO_BINARY_FOR_GPU};

  auto section = [&](size_t index) {
    return load<Elf64_Shdr>(bytes + header.e_shoff +
                            index * sizeof(Elf64_Shdr));
  };
  // A section that is missing reads as empty.
  std::map<std::string, Elf64_Shdr> sections;
  const char *names = bytes + section(header.e_shstrndx).sh_offset;
  for (size_t i = 0; i < header.e_shnum; ++i)
    sections[names + section(i).sh_name] = section(i);

  Image image;
  const Elf64_Shdr &symbols = sections[".symtab"];
  for (size_t at = 0; at < symbols.sh_size; at += sizeof(Elf64_Sym)) {
    constexpr unsigned char entryFlag = 0x10;
    auto symbol = load<Elf64_Sym>(bytes + symbols.sh_offset + at);
    std::string name =
        bytes + section(symbols.sh_link).sh_offset + symbol.st_name;
    unsigned type = ELF64_ST_TYPE(symbol.st_info);
    if (type == STT_FUNC && (symbol.st_other & entryFlag)) {
      const Elf64_Shdr &info = sections[".nv.info." + name];
      unsigned shared = sections[".nv.shared." + name].sh_size;
      // From sm_90 on, the section includes a KiB that the system reserves.
      if (arch >= 90 && shared >= 1024)
        shared -= 1024;
      image.kernels.push_back(
          {name, readParameters({bytes + info.sh_offset, info.sh_size}),
           shared});
    } else if (type == STT_OBJECT && symbol.st_shndx < header.e_shnum) {
      Elf64_Shdr home = section(symbol.st_shndx);
      uint32_t &value = image.globals[name];
      if (home.sh_type == SHT_PROGBITS)
        std::memcpy(&value, bytes + home.sh_offset + symbol.st_value,
                    std::min(sizeof(value), symbol.st_size));
    }
  }
  return image;
}

namespace {
struct FatbinHeader {
  uint32_t magic;
  uint16_t version, headerSize;
  uint64_t size;
};

struct FatbinEntry {
  enum Kind : uint16_t { Ptx = 1, Cubin = 2 } kind;
  uint16_t version;
  uint32_t headerSize;
  uint64_t size;
  uint32_t compressedSize, unused[2], arch;
};
} // namespace

/// Takes a cubin that fits, or else PTX that does.
static Image readFatbin(const char *bytes, unsigned arch) {
  auto header = load<FatbinHeader>(bytes);
  const char *entries = bytes + header.headerSize;
  for (FatbinEntry::Kind kind : {FatbinEntry::Cubin, FatbinEntry::Ptx}) {
    for (uint64_t at = 0; at < header.size;) {
      auto entry = load<FatbinEntry>(entries + at);
      if (entry.headerSize < sizeof(entry))
        throw BadImage{CUDA_ERROR_INVALID_IMAGE};
      const char *payload = entries + at + entry.headerSize;
      at += entry.headerSize + entry.size;
      bool cubin = kind == FatbinEntry::Cubin;
      if (entry.kind != kind ||
          !(cubin ? runsOn(entry.arch, arch) : entry.arch <= arch))
        continue;
      if (entry.compressedSize)
        throw BadImage{CUDA_ERROR_NOT_SUPPORTED,
                       "the simulated driver cannot decompress a fatbin"};
      return cubin ? readCubin(payload, arch)
                   : readPtx({payload, strnlen(payload, entry.size)}, arch);
    }
  }
  throw BadImage{CUDA_ERROR_NO_BINARY_FOR_GPU};
}

Image cuda::readImage(const char *bytes, unsigned arch) {
  std::string_view magic(bytes, strnlen(bytes, 4));
  if (magic == ELFMAG)
    return readCubin(bytes, arch);
  if (magic == "\x50\xed\x55\xba")
    return readFatbin(bytes, arch);
  return readPtx(bytes, arch);
}
