// A device's streams and events. The handles are the vendor's own.

#ifndef MGPU_BACKEND_QUEUES_H
#define MGPU_BACKEND_QUEUES_H

#include <optional>

namespace mgpu::backend {

using Stream = struct OpaqueStream *;
using Event = struct OpaqueEvent *;

class Queues {
public:
  virtual ~Queues() = default;

  /// The stream never waits for the default stream.
  /// `priority` is 0, or less for more urgent work.
  virtual Stream createStream(int priority) = 0;
  virtual void destroy(Stream stream) = 0;
  /// Neither this nor isDone spoils a capture on another stream.
  virtual bool isIdle(Stream stream) = 0;
  virtual bool isCapturing(Stream stream) = 0;
  virtual void synchronize(Stream stream) = 0;
  /// Both wait for all work on the device, whoever queued it. The first is
  /// faster, but may spoil the captures that are open on the device.
  virtual void synchronizeDevice() = 0;
  virtual void synchronizeBesideCaptures() { synchronizeDevice(); }
  /// Drops the work behind a kernel's fault, and makes the device usable again.
  /// False if it cannot. Nothing else may use the device meanwhile.
  virtual bool recover() { return false; }

  Event createEvent() { return createEvent(/*isTimed=*/false); }
  virtual Event createEvent(bool isTimed) = 0;
  virtual void destroy(Event event) = 0;
  /// Both belong to this device.
  virtual void record(Event event, Stream stream) = 0;
  /// Records all work on the device, and may spoil captures too. False if it
  /// cannot.
  virtual bool recordDevice(Event) { return false; }
  /// Waits for the event's record as of now. It may be another device's.
  virtual void wait(Stream stream, Event event) = 0;
  virtual bool isDone(Event event) = 0;
  virtual void synchronize(Event event) = 0;
  /// Both are timed, and done. None if one was never recorded.
  virtual std::optional<double> secondsBetween(Event start, Event end) = 0;
};

} // namespace mgpu::backend

#endif
