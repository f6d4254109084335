#include "Runtime/Order/Uploads.h"

#include <algorithm>

namespace mgpu::uploads {
namespace {

constexpr std::chrono::milliseconds longestWait{200};

/// Checking an upload's stream for the work of others adds a fifth to a small
/// one. So a thread earns a check in each interval, and can save up some.
constexpr int64_t checkInterval = 100'000, savedChecksLimit = 32;

struct Upload {
  Stream *stream;
  Position position;
  Range written;
};

/// It has no destructor, since calls arrive after a thread's have run.
struct ThreadUploads {
  std::span<Upload> pending() { return {slots.data(), count}; }

  template <typename Predicate>
  void removeIf(Predicate predicate) {
    count -= std::ranges::remove_if(pending(), predicate).size();
  }

  bool spendCheck() {
    int64_t now = steadyNanoseconds();
    checksSpentUntil =
        std::max(checksSpentUntil, now - savedChecksLimit * checkInterval);
    if (checksSpentUntil > now)
      return false;
    checksSpentUntil += checkInterval;
    return true;
  }

  std::array<Upload, 16> slots;
  size_t count;
  int64_t checksSpentUntil;
};

thread_local ThreadUploads threadUploads{};

/// Must come before a kernel follows the upload. None if there is no way to
/// wait for it alone.
std::optional<Fence> fenceOf(Stream &stream) {
  Lock lock(stream.upload.mutex);
  if (stream.upload.needsFence) {
    stream.upload.fence.reset();
    if (!stream.timeline.isFinished() && !stream.isCapturing())
      stream.upload.fence = Fence::record(stream);
    stream.upload.needsFence = false;
  }
  return stream.upload.fence;
}

void waitFor(const Upload &upload) {
  Timeline &timeline = upload.stream->timeline;
  if (timeline.isFinished(upload.position))
    return;
  std::optional<Fence> fence = fenceOf(*upload.stream);
  if (!fence || fence->finishBy(after(longestWait)))
    return;
  // Taken for the sign of a kernel, so that it costs this wait only once.
  timeline.advance(/*isKernel=*/true);
  Lock lock(upload.stream->upload.mutex);
  upload.stream->upload.fence.reset();
}

} // namespace

bool prepare(Stream &stream, const Operation &operation) {
  if (stream.upload.needsFence && operation.mayBlock())
    fenceOf(stream);
  ThreadUploads &own = threadUploads;
  if (own.count != 0) {
    for (const Upload &upload : own.pending())
      if (upload.stream != &stream && operation.mayTouch(upload.written))
        waitFor(upload);
    own.removeIf([&](const Upload &upload) {
      return upload.stream->timeline.isFinished(upload.position) ||
             (upload.stream != &stream && operation.mayTouch(upload.written));
    });
  }
  if (operation.uploaded.empty())
    return false;
  if (own.count == own.slots.size()) {
    Upload oldest = own.slots.front();
    // A long run of uploads on one stream must not wait for itself.
    if (oldest.stream == own.slots[1].stream)
      own.slots[1].written = anywhere;
    else
      waitFor(oldest);
    std::shift_left(own.slots.begin(), own.slots.end(), 1);
    --own.count;
  }
  if (!own.spendCheck())
    return false;
  // Finds kernels that have ended, and kernels that mgpu did not launch.
  if (bool seemedIdle = stream.timeline.isFinished();
      !stream.isIdle() && seemedIdle)
    stream.timeline.advance(/*isKernel=*/true);
  return true;
}

void add(Stream &stream, Position position, Range written, bool isChecked) {
  if (stream.timeline.hasUnfinishedKernel())
    return;
  ThreadUploads &own = threadUploads;
  own.removeIf([&](const Upload &earlier) {
    return earlier.stream == &stream && written.contains(earlier.written);
  });
  own.slots[own.count++] = {&stream, position, written};
  stream.upload.needsFence = true;
  // Others may queue a kernel behind it, or destroy a stream of theirs.
  if ((isChecked || !stream.isOwn) && !attempt([&] { fenceOf(stream); }) &&
      !stream.isOwn) {
    stream.upload.needsFence = false;
    stream.finish();
  }
}

void finish() {
  ThreadUploads &own = threadUploads;
  std::ranges::for_each(own.pending(), waitFor);
  own.count = 0;
}

} // namespace mgpu::uploads
