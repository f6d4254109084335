#include "Backend/Cuda/Device.h"
#include "Backend/Libraries.h"
#include "Support/Mutex.h"
#include "Support/Undo.h"

#if __has_include(<cupti.h>)
#include <cupti.h>

namespace mgpu::backend::cuda {
namespace {

/// Later versions of each record only add fields at its end.
using KernelRecord = CUpti_ActivityKernel9;
using CopyRecord = CUpti_ActivityMemcpy5;
using PeerCopyRecord = CUpti_ActivityMemcpyPtoP4;
using FillRecord = CUpti_ActivityMemset4;

constexpr CUpti_ActivityKind recordedKinds[] = {
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
    CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};

MemoryKind memoryKindOf(uint8_t kind) {
  switch (kind) {
  case CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE:
    return MemoryKind::Pageable;
  case CUPTI_ACTIVITY_MEMORY_KIND_PINNED:
    return MemoryKind::Pinned;
  case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED:
  case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC:
    return MemoryKind::Managed;
  default:
    return MemoryKind::Device;
  }
}

/// Zeroed buffers for CUPTI's records. Made ahead and reused, they spare a
/// launch the zeroing and the page faults.
class RecordBuffers {
public:
  static constexpr size_t bytes = mebibyte;

  RecordBuffers() {
    while (spares.size() < spareLimit)
      spares.push_back(std::make_unique<uint8_t[]>(bytes));
  }

  /// Null if memory has run out.
  uint8_t *take() {
    Lock lock(mutex);
    if (spares.empty())
      return new (std::nothrow) uint8_t[bytes]();
    uint8_t *buffer = spares.back().release();
    spares.pop_back();
    return buffer;
  }

  void giveBack(std::unique_ptr<uint8_t[]> buffer) {
    std::fill_n(buffer.get(), bytes, 0);
    Lock lock(mutex);
    if (spares.size() < spareLimit)
      spares.push_back(std::move(buffer));
  }

private:
  static constexpr size_t spareLimit = 4;

  Mutex mutex;
  std::vector<std::unique_ptr<uint8_t[]>> spares ABSL_GUARDED_BY(mutex);
};

class CuptiFeed final : public ActivityFeed {
public:
  CuptiFeed(const SharedLibrary &library, Receiver receiver)
      : library(library), receiver(std::move(receiver)) {}

  /// CUPTI may keep a pointer to the feed even if this fails.
  void start() {
    self = this;
    check(cuptiActivityRegisterCallbacks(lendBuffer, takeBuffer));
    check(cuptiActivityRegisterTimestampCallback(
        [] { return uint64_t(steadyNanoseconds()); }));
    uint8_t yes = 1;
    size_t size = sizeof yes;
    check(cuptiActivitySetAttribute(
        CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &yes));
    Undo disable([&] { stop(); });
    for (CUpti_ActivityKind kind : recordedKinds)
      check(cuptiActivityEnable(kind));
  }

  const char *product() const override { return "CUPTI"; }

  void flush() override { cuptiActivityFlushAll(/*flag=*/0); }

  void stop() override {
    for (CUpti_ActivityKind kind : recordedKinds)
      cuptiActivityDisable(kind);
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  }

private:
  void check(CUptiResult result) const {
    if (result == CUPTI_SUCCESS)
      return;
    const char *name = nullptr;
    cuptiGetResultString(result, &name);
    fail(Failure::Unavailable, "CUPTI did not start (",
         name ? name : std::to_string(result), ")");
  }

  static void lendBuffer(uint8_t **buffer, size_t *size, size_t *maxRecords) {
    *buffer = self.load()->buffers.take();
    *size = *buffer ? RecordBuffers::bytes : 0;
    *maxRecords = 0;
  }

  static void takeBuffer(CUcontext context, uint32_t stream, uint8_t *buffer,
                         size_t, size_t used) {
    CuptiFeed &feed = *self;
    std::vector<Activity> activities;
    for (CUpti_Activity *record = nullptr;
         used != 0 && feed.cuptiActivityGetNextRecord(buffer, used, &record) ==
                          CUPTI_SUCCESS;)
      if (std::optional<Activity> activity = read(*record))
        activities.push_back(*activity);
    size_t lost = 0;
    feed.cuptiActivityGetNumDroppedRecords(context, stream, &lost);
    feed.receiver(activities, lost);
    if (buffer)
      feed.buffers.giveBack(std::unique_ptr<uint8_t[]>(buffer));
  }

  static std::optional<Activity> read(const CUpti_Activity &record) {
    auto describe = [&](const auto &fields, const char *name, uint64_t bytes) {
      Activity activity{name ? name : "", bytes, int(fields.deviceId),
                        fields.streamId};
      if (fields.start != 0 && fields.end >= fields.start) {
        activity.start = int64_t(fields.start);
        activity.end = int64_t(fields.end);
      }
      return activity;
    };
    switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: {
      const auto &kernel = reinterpret_cast<const KernelRecord &>(record);
      Activity activity = describe(kernel, kernel.name, /*bytes=*/0);
      // The records of one kernel share their string, and no others do.
      activity.kernel = kernel.name;
      return activity;
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY: {
      const auto &copy = reinterpret_cast<const CopyRecord &>(record);
      return describe(
          copy,
          copyName(memoryKindOf(copy.srcKind), memoryKindOf(copy.dstKind)),
          copy.bytes);
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY2: {
      const auto &copy = reinterpret_cast<const PeerCopyRecord &>(record);
      return describe(copy, peerCopyName, copy.bytes);
    }
    case CUPTI_ACTIVITY_KIND_MEMSET: {
      const auto &fill = reinterpret_cast<const FillRecord &>(record);
      return describe(fill, fillName, fill.bytes);
    }
    default:
      return std::nullopt;
    }
  }

  /// CUPTI's callbacks have no argument for it.
  static inline std::atomic<CuptiFeed *> self = nullptr;

  const SharedLibrary library;
  const Receiver receiver;
  RecordBuffers buffers;

  MGPU_LIBRARY_FUNCTION(cuptiActivityDisable);
  MGPU_LIBRARY_FUNCTION(cuptiActivityEnable);
  MGPU_LIBRARY_FUNCTION(cuptiActivityFlushAll);
  MGPU_LIBRARY_FUNCTION(cuptiActivityGetNextRecord);
  MGPU_LIBRARY_FUNCTION(cuptiActivityGetNumDroppedRecords);
  MGPU_LIBRARY_FUNCTION(cuptiActivityRegisterCallbacks);
  MGPU_LIBRARY_FUNCTION(cuptiActivityRegisterTimestampCallback);
  MGPU_LIBRARY_FUNCTION(cuptiActivitySetAttribute);
  MGPU_LIBRARY_FUNCTION(cuptiGetResultString);
};

} // namespace

ActivityFeed *startCupti(int driverVersion, ActivityFeed::Receiver receiver) {
  static CuptiFeed *feed = nullptr;
  feed =
      new CuptiFeed(libraries::loadForDriver(driverVersion, libraries::cupti12,
                                             libraries::cupti13),
                    std::move(receiver));
  feed->start();
  return feed;
}

} // namespace mgpu::backend::cuda
#else
mgpu::backend::ActivityFeed *
mgpu::backend::cuda::startCupti(int, ActivityFeed::Receiver) {
  fail(Failure::NotBuilt, "this build of mgpu found no cupti.h");
}
#endif
