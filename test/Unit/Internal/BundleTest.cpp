// Images for several chips, and which of them a device gets.

#include "Backend/Bundle.h"
#include "Support/Error.h"

#include <gmock/gmock.h>

using namespace mgpu::backend;

namespace {

std::string chosenAmong(const std::vector<std::string> &chips,
                        std::string_view architecture) {
  std::optional<size_t> best = bestFit(chips, architecture);
  return best ? chips[*best] : "none";
}

TEST(Bundle, ADeviceGetsTheLatestCodeThatRunsOnIt) {
  std::vector<std::string> chips = {"cpu",     "sm_90a", "sm_80", "gfx942",
                                    "sm_100f", "sm_90",  "sm_86"};
  for (int order = 0; order < 2; ++order) {
    for (auto [architecture, right] : {std::pair{"sm_75", "none"},
                                       {"sm_80", "sm_80"},
                                       {"sm_89", "sm_86"},
                                       {"sm_90", "sm_90a"},
                                       {"sm_103", "sm_100f"},
                                       {"sm_120", "sm_90"},
                                       {"gfx942", "gfx942"},
                                       {"gfx950", "none"},
                                       {"cpu", "cpu"}})
      EXPECT_EQ(chosenAmong(chips, architecture), right) << architecture;
    std::ranges::reverse(chips);
  }
}

TEST(Bundle, ReadsBackWholeOrNotAtAll) {
  const Bundle given{{"sm_90", "gfx942", "cpu"}, {"one", "", "three"}};
  const std::string bytes = writeBundle(given);
  EXPECT_EQ(readBundle(bytes).chips, given.chips);
  EXPECT_EQ(readBundle(bytes).images, given.images);
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(readBundle(std::string_view(bytes).substr(0, size)),
                 mgpu::Error);
}

} // namespace
