// Where a thread's operations go. The kinds of queue differ in what a wait and
// a free mean; docs/architecture.md has the table. Thread safe, except for
// those that belong to one thread.

#ifndef MGPU_RUNTIME_ORDER_QUEUE_H
#define MGPU_RUNTIME_ORDER_QUEUE_H

#include "Runtime/Order/Operation.h"

namespace mgpu {

/// A call in which the host of LLVM's runtime waits for the device: a free, or
/// a module's load or unload.
struct Barrier {
  DeviceSet devices;
  /// The block that is being freed, and the stream that the call names.
  Address block = 0;
  void *stream = nullptr;
  /// The block's next user may be the host or a driver, which follow no stream.
  bool isForHost = false;
};

class Queue {
public:
  virtual ~Queue() = default;

  /// The stream on which work for `handle` goes. Null stands for a stream of
  /// `home`, or else of the thread's device.
  virtual Stream &resolve(void *handle, Device *home = nullptr) = 0;
  virtual Stream &createStream(int priority) = 0;
  virtual void destroy(Stream &stream) = 0;

  /// If it runs out of memory, it has queued nothing but perhaps part of a
  /// call.
  virtual void submit(Stream &stream, const Operation &operation) = 0;
  virtual Fence fence(Stream &stream) = 0;

  /// The program's waits, which need only keep the order.
  virtual void synchronize(Stream &stream) = 0;
  virtual void synchronize(const Event &event) = 0;
  /// Gives what the block's next user must still wait for.
  virtual Fences barrier(const Barrier &barrier) = 0;
  /// Behind all that a free would be ordered behind. None if only a wait can
  /// be.
  virtual std::optional<Fences> fenceBarrier(DeviceSet devices) = 0;

  /// Waits that are always real, for when the host needs a result.
  virtual void finish(Stream &stream) = 0;
  virtual void finish(DeviceSet devices) = 0;
  /// mgpuDeviceSynchronize. False if nothing is running to wait for.
  virtual bool synchronize(DeviceSet devices) = 0;
  /// Waits for the work that the calling thread's later work would be ordered
  /// behind, for the sake of work that does not pass through this queue.
  virtual void settle() = 0;

  /// True if a block for this stream need not be ready for any other.
  virtual bool ordersAllocationsOn(const Stream &) { return false; }
  /// A block that the queue has kept for itself, or 0.
  virtual Address takeSpareBlock(const Device &, size_t /*bytes*/) { return 0; }
  virtual void noteNewBlock(Address /*block*/) {}
  /// For memory that later operations reach without naming it.
  virtual void noteUse(Address /*address*/) {}
  /// Keeps a new block for as long as the graph that a stream is capturing.
  virtual void keepForGraph(Address /*block*/) {
    refuse("the stream is capturing a graph that mgpu cannot keep a workspace "
           "for; push that stream first");
  }
  /// Fails unless the queue's work runs now, as `what` needs.
  virtual void requireRunning(const char * /*what*/) {}
};

/// For a queue that changes only some of what another does.
class ForwardingQueue : public Queue {
public:
  explicit ForwardingQueue(Queue &outer) : outer(outer) {}

  Stream &resolve(void *handle, Device *home) override {
    return outer.resolve(handle, home);
  }
  Stream &createStream(int priority) override {
    return outer.createStream(priority);
  }
  void destroy(Stream &stream) override { outer.destroy(stream); }
  void submit(Stream &stream, const Operation &operation) override {
    outer.submit(stream, operation);
  }
  Fence fence(Stream &stream) override { return outer.fence(stream); }
  void synchronize(Stream &stream) override { outer.synchronize(stream); }
  void synchronize(const Event &event) override { outer.synchronize(event); }
  Fences barrier(const Barrier &barrier) override {
    return outer.barrier(barrier);
  }
  void finish(Stream &stream) override { outer.finish(stream); }
  void finish(DeviceSet devices) override { outer.finish(devices); }
  bool synchronize(DeviceSet devices) override {
    return outer.synchronize(devices);
  }
  std::optional<Fences> fenceBarrier(DeviceSet devices) override {
    return outer.fenceBarrier(devices);
  }
  void settle() override { outer.settle(); }
  Address takeSpareBlock(const Device &device, size_t bytes) override {
    return outer.takeSpareBlock(device, bytes);
  }
  void noteNewBlock(Address block) override { outer.noteNewBlock(block); }
  void noteUse(Address address) override { outer.noteUse(address); }
  void keepForGraph(Address block) override { outer.keepForGraph(block); }
  void requireRunning(const char *what) override { outer.requireRunning(what); }

protected:
  Queue &outer;
};

} // namespace mgpu

#endif
