#include "Runtime/Observe/Sink.h"
#include "Support/Text.h"

#include <filesystem>
#include <fstream>
#include <gmock/gmock.h>

using namespace mgpu;

TEST(Escape, KeepsPrintableTextAndSpellsOutTheRest) {
  const std::pair<std::string_view, const char *> cases[] = {
      {"k<1> \xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80",
       "k<1> \xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80"},
      {"\"\\", R"(\"\\)"},
      {std::string_view("\0\n\x7f", 3), R"(\u0000\u000a\u007f)"},
      // A control, a cut character, an overlong one, a surrogate, and one past
      // the last.
      {"\xc2\x9b", R"(\u00c2\u009b)"},
      {"\xe2\x82\"", R"(\u00e2\u0082\")"},
      {"\xe0\x80\xaf", R"(\u00e0\u0080\u00af)"},
      {"\xed\xa0\x80", R"(\u00ed\u00a0\u0080)"},
      {"\xf4\x90\x80\x80", R"(\u00f4\u0090\u0080\u0080)"}};
  for (auto [text, escaped] : cases)
    EXPECT_EQ(escape(text), escaped);
}

TEST(Summary, PastItsLimitNamesShareARow) {
  auto summary = trace::makeSummary(/*rank=*/std::nullopt);
  for (int i = 0; i < 5000; ++i)
    summary->add(
        backend::Activity{.name = concat('k', i), .start = 1, .end = 1001});
  testing::internal::CaptureStderr();
  summary->finish({});
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::ContainsRegex(" 904 +0.904 +1.00 +\\(others\\)"));
}

TEST(Timeline, EndsAtItsLimitAndSaysSo) {
  std::string path = concat(testing::TempDir(), "mgpu", getpid(), ".json");
  auto timeline = trace::makeTimeline(path, std::nullopt, /*limit=*/1024);
  for (int64_t i = 0; i < 100; ++i) {
    timeline->add({trace::HostSpan::Call, 1, "call", i + 12'005, i + 12'055});
    timeline->save();
  }
  testing::internal::CaptureStderr();
  timeline->finish({});
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::HasSubstr("it ends early, since it has reached 1 KiB"));
  std::string text = concat(std::ifstream(path).rdbuf());
  std::filesystem::remove(path);
  EXPECT_LE(text.size(), 1024u);
  EXPECT_THAT(text, testing::HasSubstr(R"("ts":12.005,"dur":0.050})"));
  EXPECT_THAT(text, testing::EndsWith("}\n]}\n"));
}
