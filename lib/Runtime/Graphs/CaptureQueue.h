// The queue of a thread that is capturing a graph. It hands out streams that
// branch off the capturing one, turns the host's waits into edges, and keeps
// for the graph what its work uses. Only `watch` is for other threads.

#ifndef MGPU_RUNTIME_GRAPHS_CAPTUREQUEUE_H
#define MGPU_RUNTIME_GRAPHS_CAPTUREQUEUE_H

#include "Runtime/Graphs/CaptureWatch.h"
#include "Runtime/Graphs/Graphs.h"
#include "Runtime/Graphs/Visibility.h"

namespace mgpu {

class CaptureQueue final : public ForwardingQueue {
public:
  struct Context {
    Streams &streams;
    Allocator &allocator;
    Modules &modules;
    /// Null unless waits are deferred.
    const Visibility *visibility;
  };

  /// `origin` is capturing. If it may branch, it is from the pool and this
  /// queue's to give back; else it takes all the work.
  CaptureQueue(Queue &outer, const Context &context, Graph &graph,
               Stream &origin, bool mayBranch);
  CaptureQueue(const CaptureQueue &) = delete;
  /// Once the capture has ended, the streams that the program still holds are
  /// ordinary ones.
  ~CaptureQueue() override;

  Stream &resolve(void *handle, Device *home) override;
  Stream &createStream(int priority) override;
  void destroy(Stream &stream) override;
  void submit(Stream &stream, const Operation &operation) override;
  Fence fence(Stream &stream) override;
  void synchronize(Stream &stream) override;
  void synchronize(const Event &event) override;
  Fences barrier(const Barrier &barrier) override;
  void finish(Stream &stream) override;
  using ForwardingQueue::finish;
  bool synchronize(DeviceSet devices) override;
  Address takeSpareBlock(const Device &device, size_t bytes) override;
  void noteNewBlock(Address block) override;
  void keepForGraph(Address block) override { noteUse(block); }
  void noteUse(Address address) override {
    context.allocator.retain(address, graph.blocks);
  }
  void requireRunning(const char *what) override;

  /// Puts the origin behind every branch.
  void join();

  CaptureWatch watch;

private:
  /// Past this, the code's streams share branches.
  static constexpr size_t branchLimit = 16;

  /// An event behind the first `count` pieces of a branch's work.
  struct Point {
    size_t branch = 0;
    uint64_t count = 0;
    backend::Event event = nullptr;
  };

  struct Branch {
    Stream *stream;
    Point latest;
    /// The furthest that the host has waited for.
    Point awaited;
    uint64_t count = 0;
    /// How far it is behind each other branch.
    std::array<uint64_t, branchLimit> behind{};
    size_t holders = 0;
  };

  Branch *find(const void *handle);
  void requireDevice(const Device &device) const;
  Point mark(Branch &branch);
  void follow(Branch &branch, const Point &point);
  void await(const Point &point);
  std::optional<Point> pointOf(const Event &event);
  Point pointOf(Stream &stream);
  void keep(const Operation &operation);

  const Context context;
  Graph &graph;
  const bool mayBranch;
  std::deque<Branch> branches;
  /// Recorded on the origin before any work.
  backend::Event start = nullptr;
  std::map<backend::Event, Point> recorded;
  std::vector<backend::Event> events;
  /// Streams from before the capture, whose work now goes to the origin.
  std::set<Stream *> outsiders;
  bool hasAwaitedDevice = false;
  /// By size: device blocks that were both allocated and freed inside.
  std::multimap<size_t, Address> spareBlocks;
};

} // namespace mgpu

#endif
