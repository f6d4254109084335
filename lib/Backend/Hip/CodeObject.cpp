#include "Backend/Hip/CodeObject.h"

#include "Backend/Hip/MessagePack.h"
#include "Backend/Image.h"
#include "Support/Address.h"

namespace mgpu::backend::hip {

static void requireCodeObject(std::string_view image) {
  auto reject = [](const auto &...what) {
    fail(Failure::InvalidImage, "the image is ", what...,
         ", but the HIP back end takes only AMD code objects; compile with "
         "rocdl-attach-target and format=bin, or use mgpu-run");
  };
  switch (formatOf(image)) {
  case ImageFormat::Fatbin:
    return reject("a CUDA fatbin");
  case ImageFormat::Bitcode:
    return reject("LLVM bitcode, which is for MGPU_BACKEND=cpu");
  case ImageFormat::Text:
    if (image.starts_with("CCOB"))
      return reject(
          "a compressed offload bundle, which clang-offload-bundler unpacks");
    return reject(image.find(".amdgcn_target") != image.npos ? "assembly text"
                  : image.find(".version") != image.npos
                      ? "PTX"
                      : "of no known format");
  case ImageFormat::Elf:
    auto header = readAt<Elf64_Ehdr>(image, 0);
    if (header.e_machine == EM_CUDA)
      reject("a cubin");
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_AMDGPU)
      reject("an ELF file for machine ", header.e_machine);
    if (header.e_type != ET_DYN)
      reject("an object file that is not linked");
  }
}

static void addMetadata(const Packed &metadata, CodeObject &object) {
  std::string_view triple = metadata["amdhsa.target"].text;
  if (size_t chip = triple.find("gfx"); chip != triple.npos)
    object.target = triple.substr(chip);
  object.mayPrint = !metadata["amdhsa.printf"].items.empty();
  for (const Packed &kernel : metadata["amdhsa.kernels"].items) {
    auto &sizes = object.kernels[std::string(kernel[".name"].text)].emplace();
    for (const Packed &argument : kernel[".args"].items) {
      std::string_view kind = argument[".value_kind"].text;
      object.mayPrint |= kind == "hidden_hostcall_buffer";
      if (!kind.starts_with("hidden_"))
        sizes.push_back(argument[".size"].number);
    }
  }
}

static void addNotes(std::string_view notes, CodeObject &object) {
  constexpr unsigned metadataType = 32;
  for (size_t at = 0; at < notes.size();) {
    auto note = readAt<Elf64_Nhdr>(notes, at);
    auto owner = slice(notes, at + sizeof note, note.n_namesz);
    at += sizeof note + roundUp(note.n_namesz, 4);
    auto content = slice(notes, at, note.n_descsz);
    at += roundUp(note.n_descsz, 4);
    if (note.n_type == metadataType && owner.starts_with("AMDGPU"))
      addMetadata(Packed::read(content), object);
  }
}

CodeObject readCodeObject(std::string_view image) {
  requireCodeObject(image);
  image = image.substr(0, declaredSize(image));
  auto header = readAt<Elf64_Ehdr>(image, 0);

  CodeObject object{.mayHaveGlobals = header.e_shnum == 0};
  for (size_t i = 0; i < header.e_shnum; ++i) {
    Elf64_Shdr current = elfSection(image, i);
    // A private variable has no symbol.
    object.mayHaveGlobals |=
        (current.sh_flags & SHF_WRITE) && current.sh_size != 0 &&
        current.sh_type != SHT_DYNAMIC &&
        elfName(image, header.e_shstrndx, current.sh_name) != ".relro_padding";
    if (current.sh_type == SHT_NOTE)
      addNotes(slice(image, current.sh_offset, current.sh_size), object);
    if (current.sh_type != SHT_DYNSYM)
      continue;
    for (size_t at = 0; at < current.sh_size; at += sizeof(Elf64_Sym)) {
      auto symbol = readAt<Elf64_Sym>(image, current.sh_offset + at);
      if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT)
        continue;
      // The host can write any other object, even a constant.
      if (auto name = elfName(image, current.sh_link, symbol.st_name);
          name.ends_with(".kd"))
        object.kernels.try_emplace(std::string(name, 0, name.size() - 3));
      else if (!name.starts_with("__oclc_"))
        object.mayHaveGlobals = true;
    }
  }
  return object;
}

} // namespace mgpu::backend::hip
