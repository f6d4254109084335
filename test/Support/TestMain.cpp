// Runs each selected test in a process of its own, since the runtime and the
// driver are process-wide and read their environment once.
//
//   MGPU_TEST_JOBS     tests at a time                   4
//   MGPU_TEST_TIMEOUT  seconds for one test              120
//   --no-fork          run in this process, for a debugger

#include "Simulator.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>
#include <list>
#include <optional>
#include <span>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace {

using Clock = std::chrono::steady_clock;

// Not 0, so that a test that exits half way does not pass. A sanitizer that
// finds something at exit replaces the status with its own.
enum Status { Failed = 1, Passed = 100, Skipped = 101 };

class ViolationCheck : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo &) override {
    if (const auto *simulator = mgpu::test::loadedSimulator()) {
      EXPECT_EQ(simulator->takeViolations(), 0u) << "the driver was misused";
    }
  }
};

int setting(const char *name, int fallback) {
  const char *text = std::getenv(name);
  return text ? std::max(1, std::stoi(text)) : fallback;
}

std::vector<std::string> selectedTests() {
  // A run of no iterations applies the filter and nothing else.
  int repeat = GTEST_FLAG_GET(repeat);
  GTEST_FLAG_SET(repeat, 0);
  std::ignore = RUN_ALL_TESTS();
  GTEST_FLAG_SET(repeat, 1);

  std::vector<std::string> names;
  const testing::UnitTest &all = *testing::UnitTest::GetInstance();
  for (int i = 0; i < all.total_test_suite_count(); ++i) {
    const testing::TestSuite &suite = *all.GetTestSuite(i);
    for (int j = 0; j < suite.total_test_count(); ++j)
      if (const testing::TestInfo &test = *suite.GetTestInfo(j);
          test.should_run())
        names.insert(names.end(), std::max(repeat, 1),
                     std::string(suite.name()) + "." + test.name());
  }
  return names;
}

/// One test's process, which leads a group so that its children end with it.
class Child {
public:
  explicit Child(const std::string &name) : name(name) {
    std::fflush(nullptr);
    pid = output ? fork() : -1;
    if (pid < 0) {
      std::perror("cannot start a test");
      std::exit(Failed);
    }
    if (pid == 0)
      run();
  }
  Child(const Child &) = delete;
  ~Child() { std::fclose(output); }

  /// Once the test has ended, reports on it and gives its status.
  std::optional<Status> poll() {
    int status = 0;
    if (waitpid(pid, &status, WNOHANG) != pid) {
      timedOut = Clock::now() > deadline;
      if (timedOut)
        kill(-pid, SIGKILL);
      return std::nullopt;
    }
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : Failed;
    if (code == Passed)
      return Passed;
    if (code == Skipped) {
      std::printf("SKIPPED %s\n", name.c_str());
      return Skipped;
    }
    std::fseek(output, 0, SEEK_SET);
    for (int c; (c = std::fgetc(output)) != EOF;)
      std::putchar(c);
    std::string cause = timedOut ? "timed out"
                        : WIFSIGNALED(status)
                            ? strsignal(WTERMSIG(status))
                            : "status " + std::to_string(code);
    std::printf("FAILED %s (%s)\n", name.c_str(), cause.c_str());
    return Failed;
  }

private:
  [[noreturn]] void run() {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(fileno(output), STDOUT_FILENO);
    dup2(fileno(output), STDERR_FILENO);
    GTEST_FLAG_SET(filter, name);
    if (RUN_ALL_TESTS() != 0)
      std::exit(Failed);
    // exit rather than _exit: the leak check and the exit handlers must run.
    std::exit(testing::UnitTest::GetInstance()->skipped_test_count() ? Skipped
                                                                     : Passed);
  }

  std::string name;
  std::FILE *output = std::tmpfile();
  pid_t pid = 0;
  bool timedOut = false;
  Clock::time_point deadline =
      Clock::now() + std::chrono::seconds(setting("MGPU_TEST_TIMEOUT", 120));
};

int runInChildren(const std::vector<std::string> &names) {
  size_t jobs = setting("MGPU_TEST_JOBS", 4);
  std::list<Child> children;
  std::vector<Status> results;
  for (auto next = names.begin(); results.size() < names.size();) {
    while (next != names.end() && children.size() < jobs)
      children.emplace_back(*next++);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    children.remove_if([&](Child &child) {
      std::optional<Status> status = child.poll();
      if (status)
        results.push_back(*status);
      return status.has_value();
    });
  }
  auto count = [&](Status s) { return std::ranges::count(results, s); };
  std::printf("%td passed, %td failed, %td skipped\n", count(Passed),
              count(Failed), count(Skipped));
  return count(Failed) != 0 || names.empty();
}

} // namespace

// Weak, for the programs that use this library and have their own.
[[gnu::weak]] int main(int argc, char **argv) {
  bool inProcess =
      std::ranges::any_of(std::span(argv, argc), [](std::string_view flag) {
        return flag == "--no-fork" ||
               flag.starts_with("--gtest_internal_run_death_test");
      });
  // A driver does not survive fork, so death tests start the program afresh.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new ViolationCheck);
  if (inProcess || GTEST_FLAG_GET(list_tests))
    return RUN_ALL_TESTS();
  return runInChildren(selectedTests());
}
