#include "Backend/Cuda/Device.h"
#include "Support/Undo.h"

namespace mgpu::backend::cuda {
namespace {

/// While any thread captures in the driver's global mode, a query or an
/// allocation spoils that capture unless the thread that makes it is relaxed.
class Relaxed {
public:
  explicit Relaxed(const Context &context) : driver(context.enter()) {
    MGPU_CUDA_CALL(driver, cuThreadExchangeStreamCaptureMode, &mode);
  }
  Relaxed(const Relaxed &) = delete;
  ~Relaxed() {
    cleanUp([&] {
      MGPU_CUDA_CALL(driver, cuThreadExchangeStreamCaptureMode, &mode);
    });
  }

  const Driver &driver;

private:
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
};

class CudaQueues final : public Queues {
public:
  explicit CudaQueues(const Context &context) : context(context) {}

  Stream createStream(int priority) override {
    CUstream stream = nullptr;
    MGPU_CUDA_CALL(context.enter(), cuStreamCreateWithPriority, &stream,
                   CU_STREAM_NON_BLOCKING, priority);
    return reinterpret_cast<Stream>(stream);
  }

  void destroy(Stream stream) override {
    if (!isDefault(stream))
      MGPU_CUDA_CALL(context.enter(), cuStreamDestroy, native(stream));
  }

  bool isIdle(Stream stream) override {
    return isReady(Relaxed(context).driver.cuStreamQuery(native(stream)),
                   "cuStreamQuery");
  }

  bool isCapturing(Stream stream) override {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    CUresult result = context.onStream(stream, [&] {
      return context.driver.cuStreamIsCapturing(native(stream), &status);
    });
    context.driver.check(result, "cuStreamIsCapturing");
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
  }

  void synchronize(Stream stream) override {
    CUresult result = context.onStream(stream, [&] {
      return context.driver.cuStreamSynchronize(native(stream));
    });
    context.driver.check(result, "cuStreamSynchronize");
  }

  void synchronizeDevice() override {
    CUresult result = context.enter().cuCtxSynchronize();
    if (result == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
      return synchronizeBesideCaptures();
    context.driver.check(result, "cuCtxSynchronize");
  }

  /// A free waits for every stream that is not capturing.
  void synchronizeBesideCaptures() override {
    Relaxed relaxed(context);
    CUdeviceptr byte = 0;
    // Managed memory is slower to get, but a full device still has some.
    CUresult result = relaxed.driver.cuMemAlloc(&byte, 1);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
      result = relaxed.driver.cuMemAllocManaged(&byte, 1, CU_MEM_ATTACH_GLOBAL);
    relaxed.driver.check(result, "cuMemAlloc");
    Undo tryAgain([&] { relaxed.driver.cuMemFree(byte); });
    MGPU_CUDA_CALL(relaxed.driver, cuMemFree, byte);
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

  bool recordDevice(Event event) override {
    if (!context.driver.cuCtxRecordEvent)
      return false;
    CUresult result =
        context.enter().cuCtxRecordEvent(context.handle, native(event));
    if (result == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
      return false;
    context.driver.check(result, "cuCtxRecordEvent");
    return true;
  }

  void wait(Stream stream, Event event) override {
    MGPU_CUDA_CALL(context.enter(), cuStreamWaitEvent, native(stream),
                   native(event), /*flags=*/0);
  }

  bool isDone(Event event) override {
    return isReady(Relaxed(context).driver.cuEventQuery(native(event)),
                   "cuEventQuery");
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
