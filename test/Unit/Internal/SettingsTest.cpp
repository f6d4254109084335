#include "Runtime/Core/Settings.h"

#include <gmock/gmock.h>
#include <map>

using namespace mgpu;
using testing::AllOf;
using testing::HasSubstr;

static Settings parse(const std::map<std::string, std::string> &variables) {
  return Settings::parse([&](const char *name) {
    auto found = variables.find(name);
    return found == variables.end() ? nullptr : found->second.c_str();
  });
}

TEST(Settings, UnsetAndEmptyVariablesGiveTheDefaults) {
  for (const Settings &settings :
       {parse({}), parse({{"MGPU_BACKEND", ""},
                          {"MGPU_DEVICE", ""},
                          {"MGPU_POOL", ""},
                          {"MLIR_CUDA_DEBUG", ""}})}) {
    EXPECT_EQ(settings.problem, "");
    EXPECT_EQ(settings.backend, Settings::Backend::Auto);
    EXPECT_EQ(settings.onError, Settings::OnError::Exit);
    EXPECT_EQ(settings.device, 0);
    EXPECT_EQ(settings.cacheLimit, std::nullopt);
    EXPECT_FALSE(settings.debug);
  }
}

TEST(Settings, ReadsEachVariable) {
  Settings settings = parse({{"MGPU_BACKEND", "cuda"},
                             {"MGPU_DEVICE", "3"},
                             {"MGPU_ON_ERROR", "continue"},
                             {"MGPU_SYNC", "strict"},
                             {"MLIR_CUDA_DEBUG", "1"}});
  EXPECT_EQ(settings.problem, "");
  EXPECT_EQ(settings.backend, Settings::Backend::Cuda);
  EXPECT_EQ(settings.device, 3);
  EXPECT_FALSE(settings.deviceIsRank);
  EXPECT_EQ(settings.onError, Settings::OnError::Continue);
  EXPECT_TRUE(settings.debug);
  EXPECT_FALSE(parse({{"MLIR_CUDA_DEBUG", "0"}}).debug);
}

TEST(Settings, ThePoolTakesASwitchOrASize) {
  const std::map<std::string, std::optional<size_t>> limits = {
      {"on", std::nullopt}, {"off", 0},          {"4096", 4096},
      {"64k", 65536},       {"512M", 512 << 20}, {"2G", size_t{2} << 30}};
  for (const auto &[text, limit] : limits)
    EXPECT_EQ(parse({{"MGPU_POOL", text}}).cacheLimit, limit) << text;
  for (const char *text : {"G", "-1G", "1.5G", "2 G", "2GB", "99999999999T"})
    EXPECT_THAT(parse({{"MGPU_POOL", text}}).problem,
                AllOf(HasSubstr(text), HasSubstr("on, off, or a size")));
}

TEST(Settings, ATraceIsASummaryOrAJsonFile) {
  EXPECT_EQ(parse({{"MGPU_TRACE", "off"}}).trace, "");
  EXPECT_EQ(parse({{"MGPU_TRACE", "a b/c.json"}}).trace, "a b/c.json");
  EXPECT_THAT(parse({{"MGPU_TRACE", "sumary"}}).problem,
              HasSubstr("off, summary, or a file whose name ends in .json"));
  EXPECT_EQ(
      parse({{"MGPU_TRACE", "summary"}, {"RANK", "../x"}, {"PMI_RANK", "4"}})
          .rank,
      4);
  EXPECT_THAT(parse({{"MGPU_CHECK", "yes"}}).problem, HasSubstr("0, 1"));
}

TEST(Settings, AnUnknownValueListsTheKnownOnes) {
  EXPECT_EQ(parse({{"MGPU_BACKEND", "metal"}}).problem,
            "MGPU_BACKEND='metal' is not understood; use one of auto, cuda, "
            "hip, cpu");
  EXPECT_THAT(parse({{"MGPU_ON_ERROR", "ignore"}}).problem,
              HasSubstr("exit, abort, continue"));
  EXPECT_THAT(parse({{"MGPU_SYNC", "lazy"}}).problem, HasSubstr("strict"));
  for (const char *text : {"-1", "1x", "gpu0", "99999999999"})
    EXPECT_THAT(parse({{"MGPU_DEVICE", text}}).problem,
                HasSubstr("ordinal, local-rank or auto"));
}

TEST(Settings, TheOthersHoldBesideABadOne) {
  Settings settings =
      parse({{"MGPU_BACKEND", "?"}, {"MGPU_ON_ERROR", "abort"}});
  EXPECT_THAT(settings.problem, HasSubstr("MGPU_BACKEND"));
  EXPECT_EQ(settings.onError, Settings::OnError::Abort);
}

TEST(Settings, TheLocalRankComesFromTheInnermostLauncher) {
  Settings settings = parse({{"MGPU_DEVICE", "local-rank"},
                             {"SLURM_LOCALID", "0"},
                             {"OMPI_COMM_WORLD_LOCAL_RANK", "5"}});
  EXPECT_TRUE(settings.deviceIsRank);
  EXPECT_EQ(settings.device, 5);
  EXPECT_THAT(parse({{"MGPU_DEVICE", "local-rank"}}).problem,
              HasSubstr("SLURM_LOCALID"));
  EXPECT_THAT(
      parse({{"MGPU_DEVICE", "local-rank"}, {"LOCAL_RANK", "x"}}).problem,
      HasSubstr("LOCAL_RANK='x'"));
}

TEST(Settings, AutoNeedsNoLauncher) {
  EXPECT_EQ(parse({{"MGPU_DEVICE", "auto"}}).problem, "");
  EXPECT_EQ(parse({{"MGPU_DEVICE", "auto"}, {"SLURM_LOCALID", "3"}}).device, 3);
}

TEST(Settings, TheTimeLimitIsPositive) {
  EXPECT_EQ(parse({{"MGPU_COMM_TIMEOUT", "0.5"}}).commSeconds, 0.5);
  EXPECT_GT(parse({{"MGPU_COMM_TIMEOUT", "off"}}).commSeconds, 1e100);
  for (const char *text : {"0", "-1", "5s", "nan"})
    EXPECT_THAT(parse({{"MGPU_COMM_TIMEOUT", text}}).problem,
                HasSubstr("seconds above 0"));
}

TEST(Settings, ThereAreOneToSixtyFourCpuDevices) {
  EXPECT_EQ(parse({{"MGPU_CPU_DEVICES", ""}}).cpuDevices, 1);
  EXPECT_EQ(parse({{"MGPU_CPU_DEVICES", "64"}}).cpuDevices, 64);
  for (const char *text : {"0", "-1", "65", "2x", " 2", "99999999999"})
    EXPECT_THAT(parse({{"MGPU_CPU_DEVICES", text}}).problem,
                AllOf(HasSubstr(text), HasSubstr("1 to 64")));
}
