#include "Support/Threads.h"

#include <csignal>
#include <filesystem>
#include <fstream>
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

bool startThread(void *(*run)(void *), void *argument) {
  sigset_t blocked{}, before{};
  sigfillset(&blocked);
  for (int signal : {SIGSEGV, SIGBUS, SIGPROF})
    sigdelset(&blocked, signal);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  pthread_t thread{};
  bool started = pthread_create(&thread, nullptr, run, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (!started)
    return false;
  cpu_set_t allowed = allowedCores();
  pthread_setaffinity_np(thread, sizeof allowed, &allowed);
  // Or else it would pass for whatever kind of thread started it.
  pthread_setname_np(thread, ownName);
  pthread_detach(thread);
  return true;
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
