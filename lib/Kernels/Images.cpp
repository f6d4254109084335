#include "Kernels/Images.h"

#include <vector>

// Defines `symbol()`, which gives the bytes of a file. An empty name is none.
#define MGPU_EMBED(symbol, file)                                               \
  asm(".pushsection .rodata\n" #symbol "Begin:\n.ifnc \"" file "\",\"\"\n"     \
      ".incbin \"" file "\"\n.endif\n" #symbol "End:\n.popsection");           \
  extern "C" [[gnu::visibility("hidden")]] const char symbol##Begin[],         \
      symbol##End[];                                                           \
  static std::string_view symbol() { return {symbol##Begin, symbol##End}; }

#define MGPU_IMAGES(family, variant, bitcode, ptx)                             \
  MGPU_EMBED(bitcodeOf##family##variant, bitcode)                              \
  MGPU_EMBED(ptxOf##family##variant, ptx)
#include "KernelList.inc"
#undef MGPU_IMAGES

std::span<const mgpu::kernels::Images> mgpu::kernels::allImages() {
#define MGPU_IMAGES(family, variant, bitcode, ptx)                             \
  {Family::family, variant, "mgpu" #family #variant,                           \
   bitcodeOf##family##variant(), ptxOf##family##variant()},
  // Never destroyed, since calls arrive after static destructors have run.
  static const auto *all = new std::vector<Images>{
#include "KernelList.inc"
  };
  return *all;
}

#define MGPU_CODE_OBJECT(chip) MGPU_EMBED(codeFor##chip, #chip ".hsaco")
#include "ChipList.inc"
#undef MGPU_CODE_OBJECT

std::span<const mgpu::kernels::CodeObject> mgpu::kernels::allCodeObjects() {
#define MGPU_CODE_OBJECT(chip) {#chip, codeFor##chip()},
  static const auto *all = new std::vector<CodeObject>{
#include "ChipList.inc"
  };
  return *all;
}
