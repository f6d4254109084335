#include "Stress/Worker.h"

#include <algorithm>
#include <cstring>
#include <future>
#include <utility>

namespace mgpu::test {

Worker::Worker(const Setting &setting, const Random &seeded, bool mayBeVisible)
    : setting(setting), random(seeded), mayBeVisible(mayBeVisible),
      device(random.upTo(setting.devices - 1)) {
  CALL(mgpuSetDefaultDevice)(device);
  stream = newStream(/*mayBeNull=*/true);
}

Worker::~Worker() {
  retire(/*kept=*/0);
  CALL(mgpuStreamDestroy)(stream);
}

Buffer::Kind Worker::anyKind() {
  auto kind = Buffer::Kind(random.upTo(Buffer::Managed));
  // Managed memory that does not fit can hang a real GPU.
  bool isLeftOut =
      (kind > Buffer::Pageable && !mayBeVisible) ||
      (kind == Buffer::Exportable && setting.isHip) ||
      (kind == Buffer::Managed && setting.isTight && !setting.isSimulated);
  return isLeftOut || random.oneIn(4) ? Buffer::OnDevice : kind;
}

Bytes Worker::noise(size_t size) {
  // A prime period is quick to make, and still shows a misplaced copy.
  Bytes bytes(size_t{127} * 8, '\0');
  for (size_t at = 0; at < std::min(size, bytes.size()); at += 8) {
    uint64_t word = random();
    std::memcpy(&bytes[at], &word, 8);
  }
  bytes.resize(1013);
  while (bytes.size() < size)
    bytes += bytes;
  bytes.resize(size);
  return bytes;
}

Buffer &Worker::make(Buffer::Kind kind, Bytes contents) {
  return buffers.emplace_back(kind, std::move(contents), device, stream);
}

Buffer &Worker::pick(Need need, const Buffer *other) {
  auto suits = [&](Buffer::Kind kind) {
    return need == Plain ? kind == Buffer::OnDevice
                         : need != ForKernels || kind != Buffer::Pageable;
  };
  // With a null stream, a call goes to the device of its memory.
  bool mustBeLocal = need != Any || !stream;
  std::vector<Buffer *> found;
  for (Buffer &buffer : buffers)
    if (&buffer != other && suits(buffer.kind) && buffer.size() >= 1024 &&
        (!mustBeLocal || buffer.isOnHost() || buffer.device == device))
      found.push_back(&buffer);
  if (!found.empty() && !random.oneIn(8))
    return *found[random.upTo(found.size() - 1)];
  Buffer::Kind kind = anyKind();
  return make(suits(kind) ? kind : Buffer::OnDevice,
              noise(1024 + random.upTo(1024 << random.upTo(5))));
}

std::list<Buffer> Worker::giveUp(const Buffer &buffer) {
  std::list<Buffer> taken;
  taken.splice(taken.end(), buffers,
               std::ranges::find_if(buffers, [&](const Buffer &own) {
                 return &own == &buffer;
               }));
  return taken;
}

void Worker::verify(const Buffer &buffer) {
  if (buffer.device != device)
    leaveNullStream();
  bool isVisible = buffer.isOnHost() || buffer.kind == Buffer::Managed;
  if (!isVisible || random.oneIn(3))
    return buffer.compare(buffer.download(stream).data());
  if (buffer.kind != Buffer::Pageable)
    CALL(mgpuStreamSynchronize)(stream);
  buffer.compare(buffer.data);
}

void Worker::retire(size_t kept) {
  for (; buffers.size() > kept; buffers.pop_front()) {
    Buffer &oldest = buffers.front();
    verify(oldest);
    // Only the free's wait keeps this from the memory's next owner.
    if (oldest.isOnHost() || oldest.device == device) {
      dawdle();
      CALL(mgpuMemset8)(oldest.data, 0xdd, oldest.size(), stream);
    }
    oldest.release(random.oneIn(2) ? stream : nullptr);
  }
}

void Worker::standIn(Buffer &destination) const {
  if (setting.isSimulated)
    destination.upload(stream);
}

void Worker::dawdle() {
  if (random.oneIn(setting.isCpu || setting.isSimulated ? 16 : 2))
    launch(setting.delay, /*microseconds=*/uint32_t(random.upTo(200)));
}

MgpuStream Worker::newStream(bool mayBeNull) {
  if (mayBeNull && random.oneIn(8))
    return nullptr;
  return random.oneIn(4) ? CALL(mgpuStreamCreateWithPriority)(-random.upTo(6))
                         : CALL(mgpuStreamCreate)();
}

void Worker::leaveNullStream() {
  if (!stream)
    moveTo(device, /*mayBeNull=*/false);
}

void Worker::moveBehind(const std::function<void()> &wait) {
  MgpuStream next = newStream(/*mayBeNull=*/true);
  wait();
  CALL(mgpuStreamDestroy)(std::exchange(stream, next));
}

/// Waits for a callback behind the stream's work.
static void hearFrom(MgpuStream stream) {
  auto *done = new std::promise<void>;
  std::future<void> heard = done->get_future();
  CALL(mgpuStreamAddCallback)(
      [](void *given) {
        std::unique_ptr<std::promise<void>>(
            static_cast<std::promise<void> *>(given))
            ->set_value();
      },
      done, stream);
  heard.wait();
}

void Worker::moveTo(int nextDevice, bool mayBeNull) {
  if (nextDevice != device)
    leaveNullStream();
  CALL(mgpuSetDefaultDevice)(nextDevice);
  MgpuStream next = newStream(mayBeNull && nextDevice == device);
  CALL(mgpuSetDefaultDevice)(device);
  int64_t way = random.upTo(15);
  if (way < 7) {
    MgpuEvent event = CALL(mgpuEventCreate)();
    CALL(mgpuEventRecord)(event, stream);
    if (way < 2)
      CALL(mgpuEventSynchronize)(event);
    else
      CALL(mgpuStreamWaitEvent)(next, event);
    CALL(mgpuEventDestroy)(event);
  } else if (way < 9) {
    CALL(mgpuStreamWaitEvent)(next, /*event=*/stream);
  } else if (way < 12) {
    CALL(mgpuStreamSynchronize)(stream);
  } else if (way < 14) {
    CALL(mgpuMemFree)(CALL(mgpuMemAlloc)(1, stream, /*hostShared=*/0), stream);
  } else if (way == 14) {
    hearFrom(stream);
  } else if (random.oneIn(2)) {
    CALL(mgpuDeviceSynchronize)();
  } else {
    CALL(mgpuDeviceSynchronizeAll)();
  }
  CALL(mgpuStreamDestroy)(std::exchange(stream, next));
  CALL(mgpuSetDefaultDevice)(device = nextDevice);
}

} // namespace mgpu::test
