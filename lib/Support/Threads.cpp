#include "Support/Threads.h"

#include <csignal>
#include <pthread.h>
#include <string_view>
#include <unistd.h>

namespace mgpu {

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
  pthread_setname_np(thread, "mgpu");
  pthread_detach(thread);
  return true;
}

bool isAsyncWorker() {
  // That is what llvm::ThreadPool calls its threads.
  char name[16] = {};
  pthread_getname_np(pthread_self(), name, sizeof name);
  return std::string_view(name).starts_with("llvm-worker-");
}

} // namespace mgpu
