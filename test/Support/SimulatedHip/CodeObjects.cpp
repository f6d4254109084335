// Reads AMD code objects.

#include "Backend/Hip/MessagePack.h"
#include "Support/SimulatedHip/Layer.h"

#include <cstring>
#include <elf.h>

namespace mgpu::test::hip {

using backend::hip::Packed;

template <typename Header>
static Header headerAt(const char *bytes) {
  Header header;
  std::memcpy(&header, bytes, sizeof header);
  return header;
}

static void addKernels(std::string_view note, cuda::Image &image) {
  // The owner, "AMDGPU", takes 8 bytes.
  note.remove_prefix(sizeof(Elf64_Nhdr) + 8);
  const Packed metadata = Packed::read(note);
  // Plays a device that is in the mode xnack-.
  if (std::string_view target = metadata["amdhsa.target"].text;
      target.find(chip()) == target.npos || target.ends_with("xnack+"))
    throw cuda::BadImage{CUDA_ERROR_NO_BINARY_FOR_GPU};
  for (const Packed &listed : metadata["amdhsa.kernels"].items) {
    cuda::Kernel &kernel = image.kernels.emplace_back();
    kernel.name = listed[".name"].text;
    kernel.staticSharedBytes = listed[".group_segment_fixed_size"].number;
    for (const Packed &argument : listed[".args"].items)
      if (!argument[".value_kind"].text.starts_with("hidden"))
        kernel.parameters.push_back(
            {argument[".offset"].number, argument[".size"].number});
  }
}

cuda::Image readCodeObject(const char *bytes, unsigned arch) {
  // Only a test's own kernels, which it loads through Driver.h, are PTX.
  if (std::strncmp(bytes, ELFMAG, SELFMAG) != 0)
    return cuda::readPtx(bytes, arch);
  auto header = headerAt<Elf64_Ehdr>(bytes);
  if (header.e_machine != EM_AMDGPU)
    throw cuda::BadImage{CUDA_ERROR_INVALID_IMAGE};
  auto section = [&](size_t index) {
    return headerAt<Elf64_Shdr>(bytes + header.e_shoff +
                                index * sizeof(Elf64_Shdr));
  };
  cuda::Image image;
  for (size_t i = 0; i < header.e_shnum; ++i) {
    Elf64_Shdr table = section(i);
    if (table.sh_type == SHT_NOTE)
      addKernels({bytes + table.sh_offset, table.sh_size}, image);
    if (table.sh_type != SHT_DYNSYM)
      continue;
    for (size_t at = 0; at < table.sh_size; at += sizeof(Elf64_Sym)) {
      auto symbol = headerAt<Elf64_Sym>(bytes + table.sh_offset + at);
      std::string name =
          bytes + section(table.sh_link).sh_offset + symbol.st_name;
      if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || name.ends_with(".kd"))
        continue;
      uint32_t &value = image.globals[name];
      if (Elf64_Shdr home = section(symbol.st_shndx);
          home.sh_type == SHT_PROGBITS)
        std::memcpy(&value,
                    bytes + home.sh_offset + (symbol.st_value - home.sh_addr),
                    std::min(sizeof value, symbol.st_size));
    }
  }
  return image;
}

} // namespace mgpu::test::hip
