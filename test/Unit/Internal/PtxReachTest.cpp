// Which kernels a deferred wait may pass.

#include "Backend/Cuda/PtxReach.h"
#include "Backend/Cuda/ImageSummary.h"
#include "Support/CpuDevice.h"

#include <fstream>
#include <gmock/gmock.h>

using mgpu::backend::cuda::findSelfContainedKernels;

namespace {

/// %a is the first argument, and %i the thread's index.
bool isSelfContained(const std::string &body) {
  return findSelfContainedKernels(
             ".visible .entry k(.param .u64 .ptr .global p) .maxntid 32, 1, 1 "
             "{\n"
             ".reg .b64 %r<9>; ld.param.u64 %a, [p]; mov.u32 %i, %tid.x;\n" +
             body + " ret; }")
      .contains("k");
}

TEST(PtxReach, OffsetsFromArgumentsAndVariablesAreDirect) {
  for (const char *body : {
           "mad.wide.u32 %b, %i, 4, %a; cvta.to.global.u64 %c, %b; "
           "st.global.u32 [%c+4], %i;",
           "ld.u32 %v, [%a]; setp.eq.u32 %p, %v, 0; @%p bra $E; st.u32 [%a], "
           "0; $E:",
           "L: mbarrier.try_wait.shared.b64 %p, [bar], %i; @!%p bra L;",
           "ld.global.v2.u64 {%x, %y}, [table]; st.global.v2.u64 [%a], {%x, "
           "%y};",
           "ld.u32 %n, [%a]; ld.volatile.shared::cta.u32 %v, [%n]; st.u32 "
           "[%a], %v;",
           "atom.global.add.f32 %unused, [%a], 1.0;",
           ".loc 1 2 3\n$L1: @!%p st.u32 [%a], 0; add.s64 %a, %a, 4; @%p bra "
           "$L1;",
           "cp.async.bulk.tensor.2d.shared::cluster.global.tile [tile], [%a, "
           "{%i, %i}], [bar];",
       })
    EXPECT_TRUE(isSelfContained(body)) << body;
}

TEST(PtxReach, AnAddressThatMayComeFromMemoryIsNot) {
  for (const char *body : {
           "ld.global.u64 %b, [%a]; st.u32 [%b], 0;",
           "ld.global.u64 %b, [%a]; add.s64 %c, %b, %a; ld.u32 %v, [%c];",
           "ld.v2.u32 {x, y}, [%a]; mov.b64 %b, {x, y}; st.u32 [%b], 0;",
           "ld.u64 %n, [%a]; shl.b64 %b, %n, 3; st.u32 [%b], 0;",
           "ld.u64 %n, [%a]; mad.lo.s64 %b, %i, 4, %n; red.add.u32 [%b], 1;",
           "ld.shared.u64 %b, [slot]; selp.b64 %c, %a, %b, %p; st.u32 [%c], 0;",
           "$L1: st.u32 [%a], 0;\n.loc 1 2 3\n ld.u64 %a, [%a+8]; bra $L1;",
           "{ .reg .b64 t; ld.u64 t, [%a]; @%p st.u32 [t], 0; }",
           "st.u32 [4096], 0;",
           ("ld.u64 %n, [%a]; shr.u64 %o, %n, 16; add.s64 %b, %o, %a; "
            "st.u32 [%b], 1;"),
           (".reg .v2 .b64 v; ld.v2.b64 v, [%a]; mov.b64 %b, v.x; "
            "st.u32 [%b], 1;"),
           "add.s64 %b, %a, 139637976727552; st.u32 [%b], 1;",
           "st.u32 [%a+0x7f0000000000], 1;",
           "call.uni helper, (%a);",
       })
    EXPECT_FALSE(isSelfContained(body)) << body;
}

TEST(PtxReach, NorIsAKernelThatMayPoll) {
  for (const char *load :
       {"ld.volatile.global.u32 %v, [%a]", "ld.acquire.gpu.u32 %v, [%a]",
        "membar.gl; ld.global.u32 %v, [%a]", "ld .volatile.global.u32 %v, [%a]",
        "ld.u32 %w, [%a]; st.shared.u32 [s], %w; ld.shared.u32 %v, [s]",
        ("ld.u32 %w, [%a]; setp.eq.u32 %q, %w, 0; mov.u32 %v, 0; "
         "@%q mov.u32 %v, 1"),
        "atom.cas.b32 %v, [%a], 0, 1"})
    EXPECT_FALSE(isSelfContained(std::string("L: ") + load +
                                 "; setp.eq.u32 %p, %v, 0; @%p bra L;"))
        << load;
}

TEST(PtxReach, EachKernelIsJudgedAloneUnlessAVariableIsManaged) {
  std::string ptx = ".extern .entry declared(); .func f() { ret; }"
                    ".entry bad() { st.u32 [0], 0; } .entry good() { ret; }";
  EXPECT_THAT(findSelfContainedKernels(ptx), testing::ElementsAre("good"));
  EXPECT_THAT(
      findSelfContainedKernels(".global .attribute(.managed) .u32 m;" + ptx),
      testing::IsEmpty());
}

TEST(PtxReach, AnInitializerIsNotTheBodyOfAKernelDeclaredBeforeIt) {
  EXPECT_THAT(
      findSelfContainedKernels(".entry k(); .global .u64 table[2] = {k, 0};"
                               ".entry k() { st.u32 [0], 0; }"),
      testing::IsEmpty());
}

#ifdef MGPU_TEST_HAS_PTX
TEST(PtxReach, ReadsBothKindsOfCompressedFatbin) {
  for (std::string mode : {"size", "speed"}) {
    std::ifstream file(
        mgpu::test::inBuildTree("test/Support/packed-for-" + mode + ".fatbin"));
    std::string image(std::istreambuf_iterator<char>(file), {});
    auto ptx = mgpu::backend::cuda::summarize(image).ptx;
    EXPECT_EQ(ptx.packing, mode == "size" ? ptx.Zstd : ptx.Lz4);
    EXPECT_THAT(
        findSelfContainedKernels(ptx.unpack()),
        testing::AllOf(testing::Contains("add"),
                       testing::Not(testing::Contains("store_through"))));
    ptx.bytes.remove_suffix(9);
    EXPECT_EQ(ptx.unpack(), "");
  }
}
#endif

TEST(PtxReach, TextThatIsCutAnywhereIsSurvived) {
  std::string ptx = ".entry k() { L: @!%p ld.shared::cta.v2.u32 {%x, %y}, [a]; "
                    "; @; :: ; st.u32 [0], 0; }";
  for (size_t size = 0; size < ptx.size(); ++size)
    EXPECT_LE(findSelfContainedKernels(ptx.substr(0, size)).size(), 1u);
  EXPECT_THAT(findSelfContainedKernels(ptx), testing::IsEmpty());
}

} // namespace
