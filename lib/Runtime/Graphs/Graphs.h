// The graphs that captures give, with what they keep. Thread safe.

#ifndef MGPU_RUNTIME_GRAPHS_GRAPHS_H
#define MGPU_RUNTIME_GRAPHS_GRAPHS_H

#include "Runtime/Code/Modules.h"
#include "Runtime/Memory/Allocator.h"

namespace mgpu {

/// Only the capturing thread changes it, apart from the last three fields.
struct Graph {
  explicit Graph(Device &device) : device(device) {}

  /// Before any other thread knows the graph, so it needs no lock.
  void setExecutable(std::unique_ptr<backend::Graph> made)
      ABSL_NO_THREAD_SAFETY_ANALYSIS {
    executable = std::move(made);
  }

  Device &device;
  std::set<Address> blocks;
  /// What the libraries in it need, such as their communicators.
  std::set<std::shared_ptr<GraphOwner>> owners;
  /// Each kernel that it launches, and a load of that kernel's module.
  std::vector<const void *> functions, modules;
  /// With deferred waits: the host could notice some of its work.
  bool isObservable = false;

  Mutex launchMutex;
  /// Null for a graph that somebody else owns, which the driver tells the end
  /// of.
  std::unique_ptr<backend::Graph> executable ABSL_GUARDED_BY(launchMutex);
  std::atomic<bool> isGone = false;
};

class Graphs {
public:
  Graphs(Streams &streams, DirectQueue &queue, Allocator &allocator,
         Modules &modules)
      : streams(streams), queue(queue), allocator(allocator), modules(modules) {
  }

  void *add(std::shared_ptr<Graph> graph);
  /// Fails if there is none.
  std::shared_ptr<Graph> find(const void *handle);
  void destroy(const void *handle);

  /// Takes a graph that somebody else goes on capturing on that stream, and its
  /// share of the count of captures.
  void addForeign(std::shared_ptr<Graph> graph, const Stream &stream);
  /// Lets go of such graphs once they are gone. `running` is a stream that was
  /// just seen not to be capturing.
  void collect(const Stream *running = nullptr);

  /// No launch of it may be unfinished. If this fails, the rest is still kept.
  void release(Graph &graph);

private:
  struct Foreign {
    std::shared_ptr<Graph> graph;
    /// Null once its capture is known to have ended.
    const Stream *capturingOn;
  };

  Streams &streams;
  DirectQueue &queue;
  Allocator &allocator;
  Modules &modules;

  Mutex mutex;
  std::map<const void *, std::shared_ptr<Graph>> own ABSL_GUARDED_BY(mutex);
  std::list<Foreign> foreign ABSL_GUARDED_BY(mutex);
  Address lastHandle ABSL_GUARDED_BY(mutex) = 0;
};

} // namespace mgpu

#endif
