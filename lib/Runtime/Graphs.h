// Opens and closes a thread's scopes, and owns the graphs that captures give,
// with what they hold. Thread safe.

#ifndef MGPU_RUNTIME_GRAPHS_H
#define MGPU_RUNTIME_GRAPHS_H

#include "Runtime/Allocator.h"
#include "Runtime/HostRegistry.h"
#include "Runtime/Modules.h"
#include "Runtime/Streams.h"

namespace mgpu {

class Graphs {
public:
  Graphs(Devices &devices, Scopes &scopes, Scheduler &scheduler,
         Streams &streams, Allocator &allocator, HostRegistry &hostRegistry,
         Modules &modules)
      : devices(devices), scopes(scopes), scheduler(scheduler),
        streams(streams), allocator(allocator), hostRegistry(hostRegistry),
        modules(modules) {}

  void begin();
  void *end();
  void launch(const void *handle, void *stream);
  void destroy(const void *handle);

  /// These join the capture of a stream that has one.
  void push(void *stream);
  void pop();
  /// Lets go of what such captures held, if their graphs are gone.
  void collect();

private:
  struct Entry {
    explicit Entry(Device &device) : device(device) {}

    Device &device;
    Holdings holdings;
    /// While the capture is open.
    std::optional<Capture> capture;
    std::vector<backend::Stream> borrowed;
    std::optional<int> outerRules;

    std::mutex launchMutex;
    std::unique_ptr<backend::Graph> graph;
    /// For somebody else's graph.
    std::atomic<bool> isGone = false;
  };

  std::shared_ptr<Entry> makeEntry(Device &device);
  backend::Stream borrowStream(Entry &entry);
  void open(Scope::Kind kind, const std::shared_ptr<Entry> &entry,
            backend::Stream origin);
  std::shared_ptr<Entry> takeOpen(const Scope &scope);
  void close(Entry &entry) noexcept;
  void release(Holdings &holdings);
  std::shared_ptr<Entry> find(const void *handle);

  Devices &devices;
  Scopes &scopes;
  Scheduler &scheduler;
  Streams &streams;
  Allocator &allocator;
  HostRegistry &hostRegistry;
  Modules &modules;

  std::mutex mutex;
  std::map<const Capture *, std::shared_ptr<Entry>> capturing;
  std::map<const void *, std::shared_ptr<Entry>> finished;
  std::list<std::shared_ptr<Entry>> foreign;
  Address lastHandle = 0;
  /// Not the pool's, whose streams others may be using or waiting for.
  PerDevice<std::vector<backend::Stream>> spareStreams;
};

} // namespace mgpu

#endif
