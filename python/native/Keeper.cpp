#include "Keeper.h"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <pthread.h>
#include <utility>
#include <vector>

namespace mgpu::python::keeper {
namespace {

/// Asking the driver after every call would cost a fifth of the call.
constexpr uint64_t callsBetweenLooks = 64;
constexpr size_t bytesBetweenLooks = size_t{16} << 20;
constexpr std::chrono::milliseconds idleTime{2};
/// A host that runs ahead would otherwise fill the device with them.
constexpr size_t mostDroppedBytes = size_t{1} << 30;

struct Loan {
  /// The capsule may refer to the object too.
  bool isDropped() const {
    return Py_REFCNT(object.ptr()) <= 1 + bool(capsule);
  }

  nb::object object, capsule;
  size_t bytes = 0;
  MgpuStream stream = nullptr;
  std::shared_ptr<hosting::Fence> work;
  /// Later work has a higher one.
  uint64_t turn = 0;
};

class Keeper {
public:
  void drop(const Block &block) {
    std::vector<MgpuStream> streams;
    if (!block.device.isHost())
      streams.push_back(block.stream);
    // Frameworks cannot note another stream's use of memory that is not theirs.
    if (MgpuStream current = nullptr;
        block.exchange &&
        block.exchange->currentStream(block.device.type, block.device.ordinal,
                                      &current) == 0 &&
        current != block.stream)
      streams.push_back(current);
    const bool isFree =
        hosting::freeBehind(block.memory, block.device.ordinal, streams);
    if (!isFree || block.streamOwner) {
      std::lock_guard lock(mutex);
      if (isFree)
        orphans.push_back(block.streamOwner);
      else
        behindCaptures.push_back(block);
      hasLeftovers = true;
    }
    wake();
  }

  void hold(nb::handle object, nb::handle capsule, size_t bytes,
            MgpuStream stream, const std::shared_ptr<hosting::Fence> &work) {
    auto [place, isNew] = loans.try_emplace({stream, object.ptr()});
    newBytes += isNew ? bytes : 0;
    // Its end may run Python code, so it goes once the table is whole.
    const Loan old =
        std::exchange(place->second, {nb::borrow(object), nb::borrow(capsule),
                                      bytes, stream, work, ++lastTurn});
    hasLoans = true;
  }

  void tidy() {
    // Only a caller's thread knows that no capture is about to begin.
    if (hasLeftovers)
      for (const Block &block : takeLeftovers(behindCaptures))
        drop(block);
    if (!hasLoans && !hasLeftovers)
      return;
    wake();
    if (++callCount % callsBetweenLooks != 0 && newBytes < bytesBetweenLooks)
      return;
    newBytes = 0;
    while (std::shared_ptr<hosting::Fence> oldest = release()) {
      const WithoutGil withoutGil;
      hosting::finish(*oldest);
    }
  }

  void shutDown() {
    const WithoutGil withoutGil;
    std::unique_lock lock(mutex);
    isEnding = true;
    changed.notify_all();
    lock.unlock();
    if (thread.joinable())
      thread.join();
  }

private:
  template <typename List>
  List takeLeftovers(List &list) {
    std::lock_guard lock(mutex);
    List taken = std::exchange(list, {});
    hasLeftovers = !orphans.empty() || !behindCaptures.empty();
    return taken;
  }

  /// Ends the loans whose work is done. If too much that was dropped remains,
  /// gives the oldest work on that.
  std::shared_ptr<hosting::Fence> release() {
    for (PyObject *orphan : takeLeftovers(orphans))
      Py_DECREF(orphan);
    std::vector<Loan *> all;
    all.reserve(loans.size());
    for (auto &[key, loan] : loans)
      all.push_back(&loan);
    std::ranges::sort(all, {}, [](const Loan *loan) {
      return std::pair(loan->stream, loan->turn);
    });
    std::vector<decltype(loans)::node_type> ended;
    const Loan *oldest = nullptr;
    size_t droppedBytes = 0;
    for (auto next = all.begin(); next != all.end();) {
      auto end =
          std::ranges::upper_bound(all, (*next)->stream, {}, &Loan::stream);
      auto busy = std::partition_point(next, end, [](const Loan *loan) {
        return hosting::isFinished(*loan->work);
      });
      for (; next != end; ++next) {
        const Loan &loan = **next;
        if (next < busy) {
          ended.push_back(loans.extract({loan.stream, loan.object.ptr()}));
        } else if (loan.bytes != 0 && loan.isDropped()) {
          droppedBytes += loan.bytes;
          oldest = oldest && oldest->turn < loan.turn ? oldest : &loan;
        }
      }
    }
    hasLoans = !loans.empty();
    return oldest && droppedBytes > mostDroppedBytes ? oldest->work : nullptr;
  }

  void wake() {
    ++activity;
    if (isAwake)
      return;
    std::lock_guard lock(mutex);
    isAwake = true;
    if (!thread.joinable() && !isEnding)
      thread = std::thread([this] { watch(); });
    changed.notify_all();
  }

  void watch() {
    for (;;) {
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return isAwake || isEnding; });
      const uint64_t seen = activity;
      if (changed.wait_for(lock, idleTime, [&] { return isEnding; }))
        return;
      const bool hasOrphans = !orphans.empty();
      lock.unlock();
      hosting::shrinkPool();
      if (activity == seen && (hasLoans || hasOrphans)) {
        const nb::gil_scoped_acquire withGil;
        release();
      }
      isAwake = false;
      if (hasLoans || activity != seen)
        isAwake = true;
    }
  }

  /// These are under the GIL. An array that is passed again keeps one loan.
  std::map<std::pair<MgpuStream, PyObject *>, Loan> loans;
  uint64_t lastTurn = 0, callCount = 0;
  size_t newBytes = 0;

  std::atomic<uint64_t> activity = 0;
  std::atomic<bool> hasLoans = false, hasLeftovers = false, isAwake = false;
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<Block> behindCaptures;
  /// References to end under the GIL.
  std::vector<PyObject *> orphans;
  bool isEnding = false;
  std::thread thread;
};

/// Never destroyed, since results may outlive the interpreter.
Keeper &only() {
  static Keeper *keeper = [] {
    pthread_atfork(nullptr, nullptr, [] { std::construct_at(&only()); });
    return new Keeper;
  }();
  return *keeper;
}

} // namespace

void drop(const Block &block) { only().drop(block); }

void hold(nb::handle object, nb::handle capsule, size_t bytes,
          MgpuStream stream, const std::shared_ptr<hosting::Fence> &work) {
  only().hold(object, capsule, bytes, stream, work);
}

void tidy() { only().tidy(); }

void shutDown() { only().shutDown(); }

} // namespace mgpu::python::keeper
