#include "Backend/Hip/Device.h"

namespace mgpu::backend::hip {
namespace {

class HipQueues final : public Queues {
public:
  explicit HipQueues(const Context &context) : context(context) {}

  Stream createStream(int priority) override {
    hipStream_t stream = nullptr;
    MGPU_HIP_CALL(context.enter(), hipStreamCreateWithPriority, &stream,
                  hipStreamNonBlocking, priority);
    return reinterpret_cast<Stream>(stream);
  }

  void destroy(Stream stream) override {
    if (!isDefault(stream))
      MGPU_HIP_CALL(context.enter(), hipStreamDestroy, native(stream));
  }

  bool isIdle(Stream stream) override {
    return context.driver.check(context.enter().hipStreamQuery(native(stream)),
                                "hipStreamQuery", hipErrorNotReady);
  }

  bool isCapturing(Stream stream) override {
    hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
    // The null stream cannot capture.
    if (stream)
      MGPU_HIP_CALL(context.enter(), hipStreamIsCapturing, native(stream),
                    &status);
    return status != hipStreamCaptureStatusNone;
  }

  void synchronize(Stream stream) override {
    MGPU_HIP_CALL(context.enter(), hipStreamSynchronize, native(stream));
  }

  void synchronizeDevice() override {
    MGPU_HIP_CALL(context.enter(), hipDeviceSynchronize);
  }

  Event createEvent(bool isTimed) override {
    hipEvent_t event = nullptr;
    MGPU_HIP_CALL(context.enter(), hipEventCreateWithFlags, &event,
                  isTimed ? hipEventDefault : hipEventDisableTiming);
    return reinterpret_cast<Event>(event);
  }

  void destroy(Event event) override {
    MGPU_HIP_CALL(context.enter(), hipEventDestroy, native(event));
  }

  void record(Event event, Stream stream) override {
    MGPU_HIP_CALL(context.enter(), hipEventRecord, native(event),
                  native(stream));
  }

  void wait(Stream stream, Event event) override {
    MGPU_HIP_CALL(context.enter(), hipStreamWaitEvent, native(stream),
                  native(event), /*flags=*/0);
  }

  bool isDone(Event event) override {
    return context.driver.check(context.enter().hipEventQuery(native(event)),
                                "hipEventQuery", hipErrorNotReady);
  }

  void synchronize(Event event) override {
    MGPU_HIP_CALL(context.enter(), hipEventSynchronize, native(event));
  }

  std::optional<double> secondsBetween(Event start, Event end) override {
    float milliseconds = 0;
    hipError_t result = context.enter().hipEventElapsedTime(
        &milliseconds, native(start), native(end));
    if (!context.driver.check(result, "hipEventElapsedTime",
                              hipErrorInvalidHandle))
      return std::nullopt;
    return milliseconds / 1e3;
  }

private:
  const Context &context;
};

} // namespace

std::unique_ptr<Queues> makeQueues(const Context &context) {
  return std::make_unique<HipQueues>(context);
}

} // namespace mgpu::backend::hip
