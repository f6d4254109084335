#include "Backend/Cuda/Parts.h"

namespace mgpu::backend::cuda {
namespace {

class CudaQueues final : public Queues {
public:
  explicit CudaQueues(const Context &context) : context(context) {}

  Stream createStream(int priority) override {
    CUstream stream = nullptr;
    MGPU_CUDA_CALL(context.enter(), cuStreamCreateWithPriority, &stream,
                   CU_STREAM_NON_BLOCKING, priority);
    return reinterpret_cast<Stream>(stream);
  }

  bool isIdle(Stream stream) override {
    return isReady(context.enter().cuStreamQuery(native(stream)),
                   "cuStreamQuery");
  }

  bool isCapturing(Stream stream) override {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    MGPU_CUDA_CALL(context.enter(), cuStreamIsCapturing, native(stream),
                   &status);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
  }

  void synchronize(Stream stream) override {
    CUresult result = context.onStream(stream, [&] {
      return context.driver.cuStreamSynchronize(native(stream));
    });
    context.driver.check(result, "cuStreamSynchronize");
  }

  void synchronizeDevice() override {
    MGPU_CUDA_CALL(context.enter(), cuCtxSynchronize);
  }

  Event createEvent(bool isTimed) override {
    CUevent event = nullptr;
    MGPU_CUDA_CALL(context.enter(), cuEventCreate, &event,
                   isTimed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
    return reinterpret_cast<Event>(event);
  }

  void destroy(Event event) override {
    MGPU_CUDA_CALL(context.enter(), cuEventDestroy, native(event));
  }

  void record(Event event, Stream stream) override {
    MGPU_CUDA_CALL(context.enter(), cuEventRecord, native(event),
                   native(stream));
  }

  void wait(Stream stream, Event event) override {
    MGPU_CUDA_CALL(context.enter(), cuStreamWaitEvent, native(stream),
                   native(event), /*flags=*/0);
  }

  bool isDone(Event event) override {
    return isReady(context.enter().cuEventQuery(native(event)), "cuEventQuery");
  }

  void synchronize(Event event) override {
    MGPU_CUDA_CALL(context.enter(), cuEventSynchronize, native(event));
  }

  std::optional<double> secondsBetween(Event start, Event end) override {
    float milliseconds = 0;
    CUresult result = context.enter().cuEventElapsedTime(
        &milliseconds, native(start), native(end));
    if (result == CUDA_ERROR_INVALID_HANDLE)
      return std::nullopt;
    context.driver.check(result, "cuEventElapsedTime");
    return milliseconds / 1e3;
  }

  bool timingDelaysWaits() const override { return true; }

private:
  bool isReady(CUresult result, const char *query) const {
    if (result == CUDA_ERROR_NOT_READY)
      return false;
    context.driver.check(result, query);
    return true;
  }

  const Context &context;
};

} // namespace

std::unique_ptr<Queues> makeQueues(const Context &context) {
  return std::make_unique<CudaQueues>(context);
}

} // namespace mgpu::backend::cuda
