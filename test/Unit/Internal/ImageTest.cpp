// Measuring and summarising images, whole or damaged.

#include "Backend/Image.h"
#include "Backend/Cuda/ImageSummary.h"
#include "Support/TestKernels.h"

#include <elf.h>
#include <gmock/gmock.h>
#include <random>

using namespace mgpu;
using namespace mgpu::backend;
using namespace std::literals;
using cuda::ImageSummary;
using cuda::summarize;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {

/// The message if `call` finds the image invalid, else nothing.
template <typename Call>
std::string problemOf(Call call) {
  try {
    call();
    return "";
  } catch (const Error &error) {
    EXPECT_EQ(error.failure, Failure::InvalidImage) << error.what();
    return error.what();
  }
}

/// Reads a copy of the exact size, so that a sanitizer sees any overrun.
std::string problemWith(std::string_view image) {
  std::vector<char> copy(image.begin(), image.end());
  return problemOf([&] { summarize({copy.data(), copy.size()}); });
}

template <typename T>
std::string bytesOf(const T &value) {
  return {reinterpret_cast<const char *>(&value), sizeof value};
}

std::string ptxWith(const std::string &body) {
  return ".version 8.0\n.target sm_90a\n" + body;
}

enum EntryKind : uint16_t { Ptx = 1, Cubin = 2, LinkTimeIr = 8 };

std::string entry(EntryKind kind, uint32_t architecture,
                  const std::string &payload, uint32_t compressedBytes = 0) {
  constexpr uint32_t headerBytes = 32;
  return bytesOf(kind) + bytesOf(uint16_t{0x101}) + bytesOf(headerBytes) +
         bytesOf(uint64_t{payload.size()}) + bytesOf(compressedBytes) +
         bytesOf(uint64_t{0}) + bytesOf(architecture) + payload;
}

std::string fatbinOf(const std::string &entries) {
  return bytesOf(FatbinHeader{0xBA55ED50, /*version=*/1, sizeof(FatbinHeader),
                              entries.size()}) +
         entries;
}

/// An ELF file that is only a header.
std::string elfFor(uint16_t machine, uint8_t abiVersion, uint32_t flags) {
  Elf64_Ehdr header{.e_machine = machine, .e_flags = flags};
  std::memcpy(header.e_ident, ELFMAG, SELFMAG);
  header.e_ident[EI_CLASS] = ELFCLASS64;
  header.e_ident[EI_ABIVERSION] = abiVersion;
  return bytesOf(header);
}

TEST(ImageBytes, TheMagicNumberDecidesTheFormat) {
  EXPECT_EQ(formatOf(ELFMAG), ImageFormat::Elf);
  EXPECT_EQ(formatOf(fatbinOf("")), ImageFormat::Fatbin);
  EXPECT_EQ(formatOf("BC\xC0\xDE"), ImageFormat::Bitcode);
  EXPECT_EQ(formatOf("\xDE\xC0\x17\x0B"), ImageFormat::Bitcode);
  for (auto text : {"", "BC", "\177EL", ".version 8.0"})
    EXPECT_EQ(formatOf(text), ImageFormat::Text) << text;
}

TEST(ImageBytes, ASliceStaysInsideTheImage) {
  EXPECT_EQ(slice("abcd", 1, 3), "bcd");
  EXPECT_EQ(slice("abcd", 4, 0), "");
  const std::pair<uint64_t, uint64_t> outside[] = {
      {1, 4}, {5, 0}, {2, UINT64_MAX}, {UINT64_MAX, 2}};
  for (auto range : outside)
    EXPECT_THAT(problemOf([&] { slice("abcd", range.first, range.second); }),
                HasSubstr("truncated"));
}

TEST(ImageBytes, TextIsMeasuredToItsNulAndBitcodeNotAtAll) {
  EXPECT_EQ(measureImage(""), 0u);
  EXPECT_EQ(measureImage("BC"), 2u);
  EXPECT_EQ(measureImage(".version\0more"), 8u);
  EXPECT_THROW(measureImage("BC\xC0\xDE"), Error);
}

TEST(ImageBytes, AnElfFileOfAnotherLayoutIsNotMeasured) {
  for (auto [field, value] :
       {std::pair(EI_CLASS, ELFCLASS32), {EI_DATA, ELFDATA2MSB}}) {
    std::string image = elfFor(EM_CUDA, 7, 90);
    image[field] = value;
    EXPECT_THAT(problemOf([&] { measureImage(image.c_str()); }),
                HasSubstr("32-bit or big-endian"));
  }
}

TEST(ImageSummaries, PtxGivesItsTargetAndEntriesButNotWhatIsQuoted) {
  ImageSummary summary = summarize(ptxWith(R"(
    // .entry line() .global vprintf
    /* .entry block()
       .target sm_50 */
    .file 1 "// .entry quoted .global"
    .func helper() { ret; }
    .visible .entry first(.param .u64 p) { ret; }
    .visible.entry third() { ret; }
    .entry/**/$second_2
    () { ret; })" + "\0.entry late()"s));
  EXPECT_THAT(summary.architectures, ElementsAre("sm_90a"));
  EXPECT_THAT(summary.kernelNames, ElementsAre("$second_2", "first", "third"));
  EXPECT_FALSE(summary.mayHaveGlobals);
  EXPECT_FALSE(summary.mayPrint);
}

TEST(ImageSummaries, OnlyAVariableInPtxIsAGlobal) {
  const std::pair<const char *, bool> cases[] = {
      {".global .u32 a;", true},
      {".visible .global .align 4 .b8 a[4] = {1};", true},
      {".visible.global.u32 a;", true},
      {".global .attribute(.managed) .u32 a;", true},
      {".entry f(.param .u64 p) { .global .u32 a; }", true},
      {".entry f(.param .u64 .ptr .global .align 4 p) {}", false},
      {".entry f() { cvta.to.global.u64 a, b; ld.global.u32 c, [a]; }", false},
      {".const .u32 a = 1;", true},
      {".shared .u32 b;", false},
  };
  for (auto [body, expected] : cases)
    EXPECT_EQ(summarize(ptxWith(body)).mayHaveGlobals, expected) << body;
}

TEST(ImageSummaries, PtxThatNamesVprintfPrints) {
  EXPECT_TRUE(summarize(ptxWith(".extern .func (.param .b32 r) vprintf(.param "
                                ".b64 a, .param .b64 b);"))
                  .mayPrint);
}

TEST(ImageSummaries, UnfinishedPtxIsLeftToTheCompiler) {
  for (auto end : {"/*", "/*/", "//", "\"", ".entry", ".target", "((", "\xff"})
    EXPECT_EQ(problemWith(ptxWith(end)), "") << end;
}

TEST(ImageSummaries, BothCubinAbisGiveTheArchitecture) {
  EXPECT_THAT(summarize(elfFor(EM_CUDA, 7, 0x500550)).architectures,
              ElementsAre("sm_80"));
  EXPECT_THAT(summarize(elfFor(EM_CUDA, 8, 0x6007802)).architectures,
              ElementsAre("sm_120"));
}

TEST(ImageSummaries, WhatCannotBeReadMayDoAnything) {
  for (const std::string &image :
       {fatbinOf(entry(Cubin, 90, "packed", /*compressedBytes=*/6)),
        fatbinOf(entry(LinkTimeIr, 90, "opaque")), elfFor(EM_CUDA, 7, 90)}) {
    ImageSummary summary = summarize(image);
    EXPECT_THAT(summary.architectures, ElementsAre("sm_90"));
    EXPECT_TRUE(summary.mayHaveGlobals);
    EXPECT_TRUE(summary.mayPrint);
  }
}

TEST(ImageSummaries, PtxSpeaksOnlyForACubinOfItsOwnChip) {
  const std::string ptx = entry(Ptx, 90, ptxWith(".entry f() {}"));
  auto packed = [](int chip) {
    return entry(Cubin, chip, "packed", /*compressedBytes=*/6);
  };
  for (const auto &[others, speaks] : {std::pair(packed(90), true),
                                       {packed(80), false},
                                       {packed(90) + packed(90), false}}) {
    std::string image = fatbinOf(others + ptx);
    ImageSummary summary = summarize(image);
    EXPECT_THAT(summary.kernelNames, ElementsAre("f"));
    EXPECT_EQ(summary.mayHaveGlobals, !speaks);
    EXPECT_EQ(summary.mayPrint, !speaks);
    EXPECT_EQ(summary.ptx.unpack().empty(), !speaks);
  }
}

TEST(ImageSummaries, PtxGivesTheNumberOfEachKernelsParameters) {
  ImageSummary summary = summarize(ptxWith(R"(
    .entry none { call f, (a, b); }
    .entry empty(/* a, b */) { ret; }
    .entry one(.param.u64 .ptr.global a) .maxntid 1, 1, 1 { ret; }
    .entry two(.param .align 8 .b8 a[24], // c, d
               .param .u32 b) { ret; })"));
  using testing::Pair;
  EXPECT_THAT(summary.parameterCounts,
              ElementsAre(Pair("empty", 0), Pair("none", 0), Pair("one", 1),
                          Pair("two", 2)));
}

#ifdef MGPU_TEST_HAS_PTX
TEST(ImageSummaries, BinariesGiveTheSameParameterCountsAsTheirPtx) {
  for (auto module : {test::bumpModule(), test::statelessModule()})
    for (std::string_view binary : {module.cubinSm90, module.fatbin})
      EXPECT_EQ(summarize(binary).parameterCounts,
                summarize(module.ptx).parameterCounts);
}
#endif

TEST(ImageSummaries, WhatIsNotForCudaIsRefused) {
  const std::pair<std::string, const char *> cases[] = {
      {"", ".version"},
      {"junk\0.version"s, ".version"},
      {"BC\xC0\xDE", "bitcode"},
      {elfFor(EM_X86_64, 0, 0), "machine 62"},
      // An entry of no size would be read for ever.
      {fatbinOf(std::string(32, '\0')), "corrupt"},
      // The driver would unpack what lies behind the image.
      {fatbinOf(entry(Cubin, 90, "packed", /*compressedBytes=*/7)), "corrupt"},
      {fatbinOf(entry(Ptx, 90, "text").substr(0, 34)), "truncated"},
  };
  for (const auto &[image, part] : cases)
    EXPECT_THAT(problemWith(image), HasSubstr(part));
}

// The test kernels are built only with a CUDA toolkit.
#ifdef MGPU_TEST_HAS_PTX

using test::bumpModule;
using test::statelessModule;

TEST(BuiltImages, AreMeasuredExactly) {
  for (auto [ptx, sm80, sm90, fatbin] : {statelessModule(), bumpModule()})
    for (std::string_view image : {ptx, sm80, sm90, fatbin})
      EXPECT_EQ(measureImage((std::string(image) + "\0junk"s).c_str()),
                image.size());
}

TEST(BuiltImages, NameTheirArchitectures) {
  auto [ptx, sm80, sm90, fatbin] = statelessModule();
  EXPECT_THAT(summarize(sm80).architectures, ElementsAre("sm_80"));
  EXPECT_THAT(summarize(sm90).architectures, ElementsAre("sm_90"));
  EXPECT_THAT(summarize(fatbin).architectures, ElementsAre("sm_80", "sm_90"));
}

TEST(BuiltImages, GiveTheSameKernelsAndGlobalsInEachFormat) {
  using Names = std::set<std::string>;
  auto check = [](test::ModuleImages images, const Names &names, bool globals) {
    for (std::string_view image :
         {images.ptx, images.cubinSm80, images.cubinSm90, images.fatbin}) {
      ImageSummary summary = summarize(image);
      EXPECT_EQ(summary.kernelNames, names);
      EXPECT_EQ(summary.mayHaveGlobals, globals);
      EXPECT_FALSE(summary.mayPrint);
    }
  };
  check(statelessModule(),
        {"add", "copy", "delay", "empty", "fault", "fill", "meet", "shared",
         "store_through", "wait_for"},
        /*globals=*/false);
  check(bumpModule(), {"bump"}, /*globals=*/true);
}

TEST(BuiltImages, ACubinWithAVprintfSymbolPrints) {
  std::string cubin(bumpModule().cubinSm90);
  for (size_t at; (at = cubin.find("counter")) != cubin.npos;)
    cubin.replace(at, 7, "vprintf");
  EXPECT_TRUE(summarize(cubin).mayPrint);
}

TEST(BuiltImages, EveryTruncationIsAnError) {
  auto [ptx, sm80, sm90, fatbin] = bumpModule();
  for (std::string_view image : {sm80, sm90, fatbin})
    for (size_t size = 0; size < image.size(); ++size)
      ASSERT_NE(problemWith(image.substr(0, size)), "") << size;
}

TEST(BuiltImages, DamageGivesASummaryOrAnErrorAndNoCrash) {
  std::mt19937 random(1);
  for (std::string_view image : {bumpModule().cubinSm90, bumpModule().fatbin}) {
    int refused = 0;
    for (int round = 0; round < 1000; ++round) {
      std::string damaged(image);
      for (int i = 0; i < 8; ++i)
        damaged[random() % damaged.size()] = static_cast<char>(random());
      refused += !problemWith(damaged).empty();
    }
    EXPECT_GT(refused, 0);
  }
}

#endif

} // namespace
