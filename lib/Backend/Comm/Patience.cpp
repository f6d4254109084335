#include "Backend/Comm/Patience.h"

#include "Support/Threads.h"

#include <absl/cleanup/cleanup.h>
#include <csignal>
#include <cstring>
#include <future>
#include <sys/uio.h>

namespace mgpu::backend {

Error Patience::timeOut(const std::string &awaited) const {
  return {Failure::Communication,
          concat(awaited, " did not finish within ", seconds,
                 " s (MGPU_COMM_TIMEOUT): another rank has died, has not "
                 "arrived, or is in another operation")};
}

void Patience::poll(const Collective &awaited,
                    absl::FunctionRef<bool()> isDone) const {
  using Clock = std::chrono::steady_clock;
  const absl::Cleanup end = [] { awaitedCollective = nullptr; };
  for (const Clock::time_point start = Clock::now(); !isDone();
       std::this_thread::yield()) {
    awaitedCollective.store(awaited.name(), std::memory_order_relaxed);
    if (Clock::now() - start > std::chrono::duration<double>(seconds))
      throw timeOut(awaited.describe());
  }
}

void Patience::block(const Collective &awaited,
                     std::function<void()> call) const {
  auto task = std::make_shared<std::packaged_task<void()>>(std::move(call));
  std::future<void> end = task->get_future();
  if (!startThread([task] { (*task)(); }))
    fail(Failure::Unavailable, "the system will not start a thread for ",
         awaited.name());
  poll(awaited, [&] {
    return end.wait_for(std::chrono::milliseconds(10)) ==
           std::future_status::ready;
  });
  end.get();
}

static void onTermination(int number) {
  auto part = [](const char *text) {
    return iovec{const_cast<char *>(text), std::strlen(text)};
  };
  if (const char *name = awaitedCollective) {
    const iovec parts[] = {
        part("mgpu: error in communication: "), part(name),
        part(" was waiting for other ranks when the job was ended; one of them "
             "may have died\n")};
    std::ignore = writev(STDERR_FILENO, parts, std::size(parts));
  }
  raise(number);
}

void explainTermination() {
  struct sigaction action{};
  if (sigaction(SIGTERM, nullptr, &action) != 0 || action.sa_handler != SIG_DFL)
    return;
  action.sa_handler = onTermination;
  action.sa_flags = int(SA_RESETHAND);
  sigaction(SIGTERM, &action, nullptr);
}

} // namespace mgpu::backend
