#include "Support/Guard.h"

#include "Support/Mutex.h"

#include <csetjmp>
#include <csignal>
#include <pthread.h>

namespace mgpu {
namespace {

struct Escape {
  sigjmp_buf point;
  volatile int signal = 0;
  volatile Address address = 0;
  char message[longestEscapeMessage];
};

constexpr int crashSignals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};

/// A thread_local could allocate, which a signal handler must not.
pthread_key_t escapeKey;
struct sigaction previousActions[NSIG];
std::atomic<void (*)(Address)> reportBadAddress = nullptr;

Escape *currentEscape() {
  return static_cast<Escape *>(pthread_getspecific(escapeKey));
}

void onCrash(int signal, siginfo_t *info, void *context) {
  bool wasSent = info->si_code <= 0;
  if (Escape *escape = currentEscape(); escape && !wasSent) {
    escape->signal = signal;
    escape->address = addressOf(info->si_addr);
    siglongjmp(escape->point, 1);
  }
  // Not again, if the report itself crashes.
  if (auto *report = signal == SIGSEGV && !wasSent
                         ? reportBadAddress.exchange(nullptr)
                         : nullptr) {
    report(addressOf(info->si_addr));
    reportBadAddress = report;
  }
  const struct sigaction &previous = previousActions[signal];
  if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) {
    // A real crash repeats when this returns, but a breakpoint does not.
    sigaction(signal, &previous, nullptr);
    if (wasSent || signal == SIGTRAP)
      raise(signal);
  } else if (previous.sa_flags & SA_SIGINFO) {
    previous.sa_sigaction(signal, info, context);
  } else {
    previous.sa_handler(signal);
  }
}

void installHandlers(struct sigaction (&replaced)[NSIG]) {
  struct sigaction action = {};
  action.sa_sigaction = onCrash;
  // With nothing blocked, no launch has to save the signal mask.
  action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK;
  for (int signal : crashSignals)
    sigaction(signal, &action, &replaced[signal]);
}

void startGuarding() {
  [[maybe_unused]] static const bool isStarted = [] {
    pthread_key_create(&escapeKey, nullptr);
    installHandlers(previousActions);
    return true;
  }();
}

Mutex frontMutex;
int frontCount ABSL_GUARDED_BY(frontMutex) = 0;
bool hasDisplaced ABSL_GUARDED_BY(frontMutex) = false;
struct sigaction displacedActions[NSIG];

/// A crash whose signal is blocked would kill the process.
void unblockCrashSignals() {
  sigset_t signals{};
  for (int signal : crashSignals)
    sigaddset(&signals, signal);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

/// Lets a thread take a crash, even one that leaves it no stack.
class CrashReadiness {
public:
  CrashReadiness() {
    unblockCrashSignals();
    stack_t stack{};
    if (sigaltstack(nullptr, &stack) != 0 || !(stack.ss_flags & SS_DISABLE))
      return;
    memory = std::make_unique_for_overwrite<char[]>(stackBytes);
    stack = {.ss_sp = memory.get(), .ss_size = stackBytes};
    sigaltstack(&stack, nullptr);
  }

  ~CrashReadiness() {
    stack_t stack{};
    if (memory && sigaltstack(nullptr, &stack) == 0 &&
        stack.ss_sp == memory.get()) {
      stack.ss_flags = SS_DISABLE;
      sigaltstack(&stack, nullptr);
    }
  }

private:
  /// The host's own handlers run on it too.
  static constexpr size_t stackBytes = 256 * size_t{1024};
  std::unique_ptr<char[]> memory;
};

std::string describeCrash(const Escape &escape) {
  switch (escape.signal) {
  case 0:
    return escape.message;
  case SIGFPE:
    return "an integer division by zero, or one that overflows";
  default:
    return "a trap";
  }
}

} // namespace

BadAddress::BadAddress(Address address)
    : Error(Failure::KernelFault,
            "an illegal memory access" +
                (address ? " at " + formatAddress(address) : "")),
      address(address) {}

void reportBadAddressesWith(void (*report)(Address)) {
  reportBadAddress = report;
  startGuarding();
}

HandlersInFront::HandlersInFront() {
  startGuarding();
  Lock lock(frontMutex);
  if (frontCount++ != 0)
    return;
  struct sigaction now = {};
  sigaction(SIGSEGV, nullptr, &now);
  hasDisplaced = now.sa_sigaction != onCrash;
  if (hasDisplaced)
    installHandlers(displacedActions);
}

HandlersInFront::~HandlersInFront() {
  Lock lock(frontMutex);
  if (--frontCount == 0 && hasDisplaced)
    for (int signal : crashSignals)
      sigaction(signal, &displacedActions[signal], nullptr);
}

void runGuarded(const std::function<void()> &run) {
  startGuarding();
  thread_local CrashReadiness readiness;
  struct Scope {
    ~Scope() { pthread_setspecific(escapeKey, outer); }
    const Escape *const outer = currentEscape();
  } scope;
  Escape escape;
  if (sigsetjmp(escape.point, /*savemask=*/0) != 0) {
    // A handler that wraps ours, as a sanitizer's does, may have blocked them.
    unblockCrashSignals();
    if (escape.signal == SIGSEGV || escape.signal == SIGBUS)
      throw BadAddress(escape.address);
    fail(Failure::KernelFault, describeCrash(escape));
  }
  pthread_setspecific(escapeKey, &escape);
  run();
}

void escapeGuard(const char *message) {
  Escape &escape = *currentEscape();
  std::snprintf(escape.message, sizeof escape.message, "%s", message);
  siglongjmp(escape.point, 1);
}

} // namespace mgpu
