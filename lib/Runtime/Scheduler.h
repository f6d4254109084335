// Queues all work, and keeps the order that barriers promise without making the
// host wait. Thread safe; with no barrier outstanding it takes no lock.
//
// A barrier only marks the last work on each busy lane, and starts an epoch.
// When another stream next gets work, it joins: it waits for a fence, which is
// an event behind each mark that is not known to be finished. A deferred wait
// is such a mark on one lane.

#ifndef MGPU_RUNTIME_SCHEDULER_H
#define MGPU_RUNTIME_SCHEDULER_H

#include "Runtime/Replayer.h"
#include "Runtime/Scopes.h"

#include <absl/functional/function_ref.h>

namespace mgpu {

class Scheduler {
public:
  /// A wait is not deferred past this much unfinished work on its stream.
  static constexpr Ticket deferredWorkLimit = 16384;

  Scheduler(const Settings &settings, Devices &devices, Scopes &scopes)
      : scopes(scopes), defers(settings.defersWaits), checks(settings.checks),
        isWatched(checks || !settings.trace.empty()), replayer(devices) {}

  /// All work passes through here. `issue` hands it to the back end.
  template <typename Issue>
  void submit(const Target &target, const Work &work, Issue issue) {
    if (isWatched && work.name) [[unlikely]]
      submitWatched(target, work, Issue(issue));
    else
      enqueue(target, work, issue);
  }

  /// Orders all later work behind all earlier work. The host waits only for
  /// work that is host visible.
  void barrier();
  /// Puts a stream behind every barrier so far.
  void join(const Target &target);
  /// Waits for the work that came before every barrier so far.
  void finishBarriers();

  /// False while a wait could not be deferred, whatever it was for.
  bool mayDefer() { return defers && isSoleThread() && !anyObservable(); }
  /// Orders all later work behind the target's, if nobody could tell that from
  /// a wait. Says if it did.
  bool deferWait(const Target &target) {
    return defers && target.lane && tryDeferring(*target.lane);
  }
  void stopDeferring() { realWaitsDue = INT64_MAX; }

  void synchronize(const Target &target);
  void synchronize(Device &device);
  /// Waits for all work that was queued through the scheduler.
  void drain();
  /// Asks the driver, without waiting.
  bool isIdle(Lane &lane);

  /// Says that a lane is about to be used.
  void expectWork(Lane &lane);

  /// The kernels launched since each lane was last seen idle. Null stands for
  /// any that were forgotten.
  std::vector<const void *> unfinishedKernels();

private:
  template <typename Issue>
  void enqueue(const Target &target, const Work &work, Issue issue) {
    if (target.lane) {
      if (target.lane->readyEpoch != epoch)
        prepare(*target.lane, work);
      if (!defers || !holdBack(*target.lane, work))
        issue();
      account(*target.lane, work);
    } else if (target.capture) {
      target.capture->add(target.handle, work);
      issue();
    } else if (target.device.queues().isCapturing(target.handle)) {
      // Nothing runs now, and whoever replays the capture orders it.
      issue();
    } else {
      join(target);
      issue();
      follow(target, work);
    }
  }

  void submitWatched(Target target, Work work, absl::FunctionRef<void()> issue);
  void prepare(Lane &lane, const Work &work);
  bool holdBack(Lane &lane, const Work &work);
  bool tryDeferring(Lane &lane);
  bool anyObservable();
  void noteThread();
  bool isSoleThread();
  /// Comes before every other use of the lane's stream.
  backend::Stream flushed(Lane &lane) {
    if (defers)
      replayer.flush(lane);
    return lane.handle;
  }
  void account(Lane &lane, const Work &work);
  void follow(const Target &foreign, const Work &work);
  void synchronize(Lane &lane);
  void enlist(Lane &lane);
  std::vector<Lane *> busyLanes();

  // These need the lock.
  void summarizeList();
  void prune();
  void joinLocked(Lane &lane);
  bool hasCompany(const Lane &lane);
  bool needsEarlyFence(const Lane &lane);
  backend::Event fenceBehindMark(Lane &lane);

  /// A stream made elsewhere may be gone once the call returns, so each piece
  /// of its work is at once awaited by this lane, which then stands for it.
  struct Follower {
    std::mutex mutex;
    std::unique_ptr<Lane> lane;
    backend::Event event = nullptr;
  };

  Scopes &scopes;
  const bool defers, checks, isWatched;
  std::atomic<uint64_t> epoch = 0;
  /// Every mark up to this epoch is known to be finished.
  std::atomic<uint64_t> finishedEpoch = 0;
  std::atomic<bool> anyListed = false;
  /// Null unless exactly one lane is listed.
  std::atomic<Lane *> onlyListed = nullptr;
  /// Host-visible work: how much was queued, and how much a barrier awaited.
  alignas(64) std::atomic<uint64_t> hostWorkQueued = 0;
  std::atomic<uint64_t> hostWorkAwaited = 0;

  std::mutex mutex;
  /// Holds every lane that is busy or fresh.
  std::vector<Lane *> listed;
  int earlyFencesDue = 0;
  PerDevice<Follower> followers;
  /// Apart, or else all later work would wait for every foreign stream.
  PerDevice<Follower> uploadFollowers;

  /// The same counts for work that a deferred wait must not pass.
  std::atomic<uint64_t> observableQueued = 0;
  std::atomic<uint64_t> observableFinished = 0;
  std::atomic<uint64_t> observableAtLastWait = 0;
  std::atomic<std::thread::id> lastThread;
  /// So many more waits are real.
  std::atomic<int64_t> realWaitsDue = 0;
  Replayer replayer;
};

} // namespace mgpu

#endif
