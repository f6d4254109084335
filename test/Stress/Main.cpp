// mgpu-stress: threads run a seeded mix of every exported call that needs no
// other process, on the back end that MGPU_BACKEND names. The seed decides each
// thread's steps, but not how the threads interleave.

#include "Stress/Ballast.h"
#include "Stress/Leaks.h"
#include "Stress/Steps.h"
#include "Support/Simulator.h"

#include <algorithm>
#include <charconv>
#include <deque>
#include <optional>
#include <thread>

using namespace mgpu::test;

namespace {

using Clock = std::chrono::steady_clock;

constexpr const char *usage = R"(usage: mgpu-stress [OPTION...]
  --seed N       1
  --seconds N    0; it runs on until all is called and the pools have settled
  --threads N    16
  --tight        run near the end of the devices' memory
  --brief        do not wait for the pools to settle, which finds slow leaks
  --graphs       make about half of the steps capture and replay graphs
  --patience N   120; the seconds without a finished step that are a hang
  --skip PREFIX  leave out the steps with such a name, to narrow a failure down
)";

struct Options {
  Options(int argc, char **argv) {
    const std::map<std::string_view, int *> numbers = {
        {"--seed", &seed},
        {"--seconds", &seconds},
        {"--threads", &threads},
        {"--patience", &patience}};
    const std::map<std::string_view, bool *> switches = {
        {"--tight", &isTight},
        {"--brief", &isBrief},
        {"--graphs", &favoursGraphs}};
    bool isValid = true;
    for (int i = 1; i < argc; ++i) {
      std::string_view flag = argv[i];
      if (switches.contains(flag)) {
        *switches.at(flag) = true;
        continue;
      }
      std::string_view value = ++i < argc ? argv[i] : "";
      if (flag == "--skip")
        skipped.push_back(value);
      else
        isValid &=
            numbers.contains(flag) &&
            std::from_chars(value.begin(), value.end(), *numbers.at(flag))
                    .ptr == value.end();
      isValid &= !value.empty();
    }
    if (!isValid || threads < 1 || patience < 1) {
      std::fputs(usage, stderr);
      std::exit(2);
    }
  }

  int seed = 1, seconds = 0, threads = 16, patience = 120;
  bool isTight = false, isBrief = false, favoursGraphs = false;
  std::vector<std::string_view> skipped;
};

Setting prepare(const Options &options) {
  const MgpuDeviceInfo &info = *CALL(mgpuGetDeviceInfo)(MGPU_ALL_DEVICES);
  std::string_view backend = info.backend;
  Setting setting{.isCpu = backend == "cpu",
                  .isCuda = backend == "cuda",
                  .isHip = backend == "hip",
                  .isSimulated = backend != "cpu" && loadedSimulator(),
                  .isTight = options.isTight,
                  .hasClusters =
                      backend == "cpu" ||
                      (info.computeCapability >= 90 && backend == "cuda"),
                  .devices = std::min(CALL(mgpuGetDeviceCount)(), 2)};
  require(!setting.isTight || !setting.isCpu,
          "--tight has a device with memory of its own");
  std::printf("seed %d, %d threads, %d x %s (%s)\n", options.seed,
              options.threads, setting.devices, info.name, info.backend);
  std::fflush(stdout);
  if (setting.isSimulated)
    simulator()->reseed(options.seed);
  loadKernels(setting);
  for (int device = 0; device < setting.devices; ++device) {
    CALL(mgpuSetDefaultDevice)(device);
    setting.tensors.push_back(
        CALL(mgpuMemAlloc)(1024, /*stream=*/nullptr, /*hostShared=*/0));
    if (setting.hasClusters)
      mapTensor(setting.tensors.back(), /*box=*/4);
    // mgpu keeps so many destroyed ones, which would look like a slow leak.
    for (int i = 0; i < 4096; ++i)
      CALL(mgpuEventDestroy)(CALL(mgpuEventCreateTimed)());
  }
  return setting;
}

class Mix {
public:
  explicit Mix(const Options &options)
      : options(options), random(options.seed),
        activities(options.threads + 1) {
    activity = &activities.back();
    activity->step = "the main thread";
    std::thread([this] { watch(); }).detach();
  }

  void deal(const Steps &steps) {
    for (const Step &step : steps) {
      std::string_view name = step.name;
      int weight = options.favoursGraphs && name == "graph" ? 64 : 1;
      if (std::ranges::none_of(options.skipped, [&](std::string_view prefix) {
            return name.starts_with(prefix);
          }))
        deck.insert(deck.end(),
                    size_t(std::ceil(step.share * weight * options.threads)),
                    step);
    }
  }

  /// Memory that the host can see turns deferred waits off, so half of each
  /// round has none.
  void runRound(const Setting &setting) {
    for (bool mayBeVisible : {true, false}) {
      std::shuffle(deck.begin(), deck.end(), random);
      std::vector<std::thread> threads;
      threads.reserve(options.threads);
      for (int i = 0; i < options.threads; ++i)
        threads.emplace_back([&, i, seed = random()] {
          activity = &activities[i];
          Worker worker(setting, Random(seed), mayBeVisible);
          work(worker, i);
        });
      for (std::thread &thread : threads)
        thread.join();
      Worker last(setting, Random(random()), mayBeVisible);
      collectLeftovers(last);
    }
  }

private:
  void work(Worker &worker, size_t first) {
    for (size_t i = first; i < deck.size(); i += options.threads) {
      activity->step.store(deck[i].name, std::memory_order_relaxed);
      deck[i].run(worker);
      worker.retire(/*kept=*/6);
      finished.fetch_add(1, std::memory_order_relaxed);
    }
    activity->step.store("the end", std::memory_order_relaxed);
  }

  /// It counts its own sleeps, so a process that was stopped has not hung.
  [[noreturn]] void watch() const {
    uint64_t seen = 0;
    for (int idle = 0; idle < options.patience;) {
      std::this_thread::sleep_for(std::chrono::seconds(1));
      uint64_t now = finished.load(std::memory_order_relaxed);
      idle = std::exchange(seen, now) == now ? idle + 1 : 0;
    }
    for (const Activity &stuck : activities)
      if (const char *call = stuck.call)
        std::fprintf(stderr, "%s is in %s\n",
                     stuck.step ? stuck.step.load() : "a new thread", call);
    fail("a hang, with seed %d after %ju steps", options.seed, seen);
  }

  const Options options;
  Random random;
  Steps deck;
  std::deque<Activity> activities;
  std::atomic<uint64_t> finished = 0;
};

} // namespace

int main(int argc, char **argv) {
  const Options options(argc, argv);
  Leaks::switchOffHeapCaches(argv);
  // Never destroyed, since the watchdog covers the exit too.
  static Mix &mix = *new Mix(options);
  startCounting();
  const Setting setting = prepare(options);
  for (auto steps : {memorySteps, kernelSteps, orderSteps, memRefSteps})
    mix.deal(steps());
  if (!setting.isHip)
    mix.deal(sparseSteps());

  // HIP lacks whole families of calls.
  auto uncalled = [&] {
    std::vector<std::string> names = setting.isHip || !options.skipped.empty()
                                         ? std::vector<std::string>()
                                         : uncalledFunctions();
    // These need a job of several processes.
    std::erase_if(names, [](std::string_view name) {
      return name.starts_with("mgpuComm") || name.starts_with("mgpuMpi");
    });
    return names;
  };
  Leaks leaks(setting);
  auto deadline = Clock::now() + std::chrono::seconds(options.seconds);
  int rounds = 0;
  while (rounds <= setting.isTight || Clock::now() < deadline ||
         (!options.isBrief && !leaks.haveSettled()) ||
         (!uncalled().empty() && rounds < 40)) {
    // The first round loads the libraries, which need room to start.
    std::optional<Ballast> ballast;
    if (setting.isTight && rounds != 0)
      ballast.emplace(setting);
    mix.runRound(setting);
    ballast.reset();
    leaks.read();
    ++rounds;
  }
  std::printf("%d rounds, %ju calls\n", rounds, callCount());
  if (setting.isTight)
    std::printf(
        "%ju calls waited for memory, and the ballast gave way %ju times\n",
        Ballast::waits.load(), Ballast::reliefs.load());
  leaks.conclude();
  std::string names;
  for (const std::string &name : uncalled())
    names += " " + name;
  if (!names.empty())
    fail("no step calls%s", names.c_str());
  std::puts("passed");
}
