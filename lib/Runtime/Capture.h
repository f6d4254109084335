// One thread's open capture. It hands out streams that branch off the capturing
// one, and turns the host's waits into edges. Only that thread may use it.

#ifndef MGPU_RUNTIME_CAPTURE_H
#define MGPU_RUNTIME_CAPTURE_H

#include "Runtime/Lane.h"

#include <deque>
#include <map>
#include <set>

namespace mgpu {

/// What captured work needs for as long as its graph lives.
struct Holdings {
  /// Keeps a kernel's module loaded, and gives that module.
  std::function<const void *(const void *kernel)> holdModule;

  std::set<Address> blocks;
  /// By kernel.
  std::map<const void *, const void *> modules;
  /// Of the graph as a whole.
  Work work;
};

class Capture {
public:
  /// Past this, the code's streams share branches.
  static constexpr size_t branchLimit = 16;

  /// `origin` is capturing. Without `newBranch`, it takes all work.
  Capture(Device &device, backend::Stream origin, Holdings &holdings,
          std::function<backend::Stream()> newBranch = nullptr);
  Capture(const Capture &) = delete;
  ~Capture();

  backend::Stream createStream();
  /// Ignores any other handle.
  void destroy(const void *handle);
  bool isBranch(const void *handle) { return find(handle) != nullptr; }

  /// Called before work is issued on a branch.
  void add(backend::Stream stream, const Work &work);
  void record(const void *event, backend::Stream stream);
  /// These take a branch, or an event that was recorded in the capture, and are
  /// false for any other handle.
  bool wait(backend::Stream stream, const void *handle);
  bool synchronize(const void *handle);
  void barrier();
  /// Puts the origin behind every branch.
  void join();

  Device &device;
  Holdings &holdings;
  /// The device blocks that were allocated inside, and by size those of them
  /// that were freed again.
  std::set<Address> ownBlocks;
  std::multimap<size_t, Address> spareBlocks;

private:
  /// An event behind the first `ticket` pieces of a branch's work.
  struct Point {
    size_t branch = 0;
    Ticket ticket = 0;
    backend::Event event = nullptr;
  };

  struct Branch {
    backend::Stream handle;
    Point latest;
    /// The furthest that the host has waited for.
    Point awaited;
    Ticket queued = 0;
    /// How far it is behind each other branch.
    std::array<Ticket, branchLimit> behind{};
    size_t holders = 0;
  };

  Branch *find(const void *handle);
  std::optional<Point> pointOf(const void *handle);
  Point mark(Branch &branch);
  void follow(Branch &branch, const Point &point);
  void catchUp(Branch &branch);

  const std::function<backend::Stream()> newBranch;
  std::deque<Branch> branches;
  /// Recorded on the origin before any work.
  backend::Event start = nullptr;
  std::map<const void *, Point> recorded;
  std::vector<backend::Event> events;
};

} // namespace mgpu

#endif
