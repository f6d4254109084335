#include "Runtime/Order/Holders.h"

#include "Support/Threads.h"

#include <thread>

namespace mgpu {

/// Work is held for at most two ticks.
static constexpr std::chrono::microseconds tickLength{500};
/// Waking the clock takes as long as a launch, so it stops only after a while.
static constexpr int idleTicksBeforeStop = 100;

void Holders::add(std::shared_ptr<Holder> holder) {
  Lock lock(mutex);
  holders.push_back(std::move(holder));
  count = holders.size();
}

void Holders::remove(const Holder &holder) {
  Lock lock(mutex);
  auto found = std::ranges::find(holders, &holder, &List::value_type::get);
  std::shared_ptr<Holder> leaving = std::move(*found);
  holders.erase(found);
  count = holders.size();
  lock.unlock();
}

Holders::List Holders::all() {
  if (count == 0)
    return {};
  Lock lock(mutex);
  return holders;
}

void Holders::flush() {
  for (const std::shared_ptr<Holder> &holder : all())
    holder->flush();
}

void Holders::trim() {
  for (const std::shared_ptr<Holder> &holder : all())
    holder->trim();
}

bool Holders::wind() {
  isWound = true;
  if (isTicking)
    return true;
  Lock lock(mutex);
  hasClock = hasClock || startThread([this] { runClock(); });
  wound.notify_one();
  return hasClock;
}

void Holders::runClock() {
  for (;;) {
    isTicking = true;
    for (int idleTicks = 0; idleTicks < idleTicksBeforeStop;) {
      std::this_thread::sleep_for(tickLength);
      bool isNeeded = isWound.exchange(false);
      for (const std::shared_ptr<Holder> &holder : all())
        isNeeded |= holder->tick();
      devices.restoreThread();
      idleTicks = isNeeded ? 0 : idleTicks + 1;
    }
    Lock lock(mutex);
    isTicking = false;
    while (!isWound)
      wound.wait(lock);
  }
}

} // namespace mgpu
