#include "Support/Threads.h"

#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <latch>
#include <memory>
#include <pthread.h>
#include <string_view>
#include <unistd.h>

namespace mgpu {

static constexpr const char *ownName = "mgpu";
/// As llvm::ThreadPool names its threads.
static constexpr const char *workerPrefix = "llvm-worker-";

cpu_set_t allowedCores() {
  cpu_set_t own{}, ofMain{};
  sched_getaffinity(0, sizeof own, &own);
  sched_getaffinity(getpid(), sizeof ofMain, &ofMain);
  CPU_OR(&own, &own, &ofMain);
  return own;
}

bool startThread(std::function<void()> run) {
  using Job = std::function<void()>;
  auto *job = new Job(std::move(run));
  auto start = [](void *given) -> void * {
    (*std::unique_ptr<Job>(static_cast<Job *>(given)))();
    return nullptr;
  };
  sigset_t blocked{}, before{};
  sigfillset(&blocked);
  for (int signal : {SIGSEGV, SIGBUS, SIGPROF})
    sigdelset(&blocked, signal);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  pthread_t thread{};
  bool started = pthread_create(&thread, nullptr, start, job) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (!started) {
    delete job;
    return false;
  }
  cpu_set_t allowed = allowedCores();
  pthread_setaffinity_np(thread, sizeof allowed, &allowed);
  // Or else it would pass for whatever kind of thread started it.
  pthread_setname_np(thread, ownName);
  pthread_detach(thread);
  return true;
}

void parallelFor(size_t count, const std::function<void(size_t)> &run) {
  struct Counts {
    std::atomic<size_t> next = 0;
    std::latch unfinished;
  };
  // A thread that starts too late for any index outlives this call.
  auto work = [&run, count,
               counts = std::shared_ptr<Counts>(
                   new Counts{.unfinished = std::latch(ptrdiff_t(count))})] {
    for (size_t index = 0; (index = counts->next++) < count;) {
      run(index);
      counts->unfinished.count_down();
    }
    return &counts->unfinished;
  };
  const cpu_set_t cores = allowedCores();
  for (size_t threads = 1; threads < std::min<size_t>(count, CPU_COUNT(&cores));
       ++threads)
    startThread(work);
  work()->wait();
}

bool isAsyncWorker() {
  char name[16] = {};
  pthread_getname_np(pthread_self(), name, sizeof name);
  return std::string_view(name).starts_with(workerPrefix);
}

int countProgramThreads() {
  int count = 0;
  std::error_code ignored;
  for (const auto &task :
       std::filesystem::directory_iterator("/proc/self/task", ignored))
    if (std::string name; std::ifstream(task.path() / "comm") >> name)
      count += name != ownName && !name.starts_with(workerPrefix) &&
               !name.starts_with("cuda");
  return count;
}

} // namespace mgpu
