#include "TestKernels.h"

using namespace mgpu::test;

// Defines `symbol()`, which gives the bytes of a file followed by a NUL.
#define EMBED(symbol, path)                                                    \
  asm(".pushsection .rodata\n.balign 16\n" #symbol "Begin:\n"                  \
      ".incbin \"" path "\"\n" #symbol "End:\n.byte 0\n.popsection");          \
  extern "C" [[gnu::visibility("hidden")]] const char symbol##Begin[],         \
      symbol##End[];                                                           \
  static std::string_view symbol() { return {symbol##Begin, symbol##End}; }

EMBED(statelessText, MGPU_PTX_DIR "/stateless.ptx")
EMBED(statelessSm80, MGPU_BINARY_DIR "/stateless.80.cubin")
EMBED(statelessSm90, MGPU_BINARY_DIR "/stateless.90.cubin")
EMBED(statelessFatbin, MGPU_BINARY_DIR "/stateless.fatbin")
EMBED(bumpText, MGPU_PTX_DIR "/bump.ptx")
EMBED(bumpSm80, MGPU_BINARY_DIR "/bump.80.cubin")
EMBED(bumpSm90, MGPU_BINARY_DIR "/bump.90.cubin")
EMBED(bumpFatbin, MGPU_BINARY_DIR "/bump.fatbin")
EMBED(geometryText, MGPU_PTX_DIR "/geometry.ptx")
EMBED(helloText, MGPU_PTX_DIR "/hello.ptx")

ModuleImages mgpu::test::statelessModule() {
  return {statelessText(), statelessSm80(), statelessSm90(), statelessFatbin()};
}

ModuleImages mgpu::test::bumpModule() {
  return {bumpText(), bumpSm80(), bumpSm90(), bumpFatbin()};
}

std::string_view mgpu::test::geometryPtx() { return geometryText(); }

std::string_view mgpu::test::helloPtx() { return helloText(); }

std::string mgpu::test::answerPtx(uint32_t number) {
  return R"(.version 8.0
.target sm_75
.address_size 64
.visible .entry answer(.param .u64 out) {
  .reg .u64 p;
  ld.param.u64 p, [out];
  st.u32 [p], )" +
         std::to_string(number) + ";\n  ret;\n}\n";
}
