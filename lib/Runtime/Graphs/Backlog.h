// The steps that a batch holds back for one stream. It cuts them into runs that
// come out alike on each trip of a loop, for the replayer. Not thread safe.

#ifndef MGPU_RUNTIME_GRAPHS_BACKLOG_H
#define MGPU_RUNTIME_GRAPHS_BACKLOG_H

#include "Runtime/Graphs/Replayer.h"
#include "Runtime/Graphs/Visibility.h"
#include "Runtime/Order/DirectQueue.h"

namespace mgpu {

class Backlog {
public:
  /// `outerJudge` is set if the outer queue defers waits, since it cannot see
  /// into a run.
  Backlog(Queue &outer, const Visibility *outerJudge, Streams &streams,
          Replayer &replayer)
      : outer(outer), outerJudge(outerJudge), streams(streams),
        replayer(replayer) {}

  /// Null if it is empty.
  Stream *stream() const { return size == 0 ? nullptr : target; }
  bool hasUnawaited() const { return awaitedCount != size; }

  /// Makes the operation the next step, if it can be held.
  bool propose(Stream &stream, const Operation &operation);
  /// If so, what is held must be issued before that step is taken.
  bool endsRun(const Stream &stream) const;
  /// False if it cannot be held after all.
  bool take(Stream &stream);

  /// The program has waited for all that is held.
  void markAwaited();

  /// If a step fails, the later ones are lost.
  void issueAwaited() { issue(awaitedCount); }
  void issueAll() { issue(size); }
  /// Issues all, and if they are replayed then the download too. Gives the
  /// buffer that it goes to in that case.
  std::shared_ptr<void> issueWith(const Operation &download);

  /// True if the same run was held at the last call.
  bool isStale() { return std::exchange(wasSeen, stream()) && stream(); }
  /// The run is about to be cut where no repeat of it would be.
  void keepAnchor() { keepsAnchor = true; }

private:
  std::shared_ptr<Replay> issue(size_t count, bool endsInReadback = false);
  void issueEach(std::span<const Step> run) const;
  void noteDelay();

  Queue &outer;
  const Visibility *const outerJudge;
  Streams &streams;
  Replayer &replayer;

  Stream *target = nullptr;
  /// The `size` that are held, then the one proposed. The rest wait to be used
  /// again.
  absl::InlinedVector<Step, 8> steps{Step()};
  size_t size = 0;
  absl::InlinedVector<const void *, 8> functions;
  size_t awaitedCount = 0;
  /// When the first step after those came, or 0 if it is not timed.
  int64_t unawaitedSince = 0;
  /// The hash of the step that the run began with, before which it also ends.
  uint64_t anchor = 0;
  bool keepsAnchor = false, wasSeen = false;
};

} // namespace mgpu

#endif
