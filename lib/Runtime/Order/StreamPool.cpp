#include "Runtime/Order/StreamPool.h"

#include <algorithm>

namespace mgpu {

/// How many streams are looked at before a new one is made.
static constexpr size_t candidateCount = 8;

/// A stream takes half a mebibyte of a GPU, and MLIR leaks those that it joins.
/// So from the first of these counts on, joined streams are
/// shared, and from the second any.
static constexpr size_t joinedStreamsCap = 256, streamsCap = 1024;
/// A program's first streams are those that it tends to keep using.
static constexpr size_t neverShared = 128;

/// In fewer nanoseconds nobody can queue work. A stream that is destroyed this
/// soon after a wait needs no query, which would take longer and stop other
/// threads' launches.
static constexpr int64_t shortestSubmission = 400;

/// A failure is left to the call that next uses the device.
bool StreamPool::isIdle(Stream &stream) {
  bool answer = false;
  attempt([&] { answer = stream.isIdle(); });
  return answer;
}

Stream *StreamPool::reuse(Pool &pool) {
  Lock lock(pool.mutex);
  std::deque<Released> &released = pool.released;
  auto hasRested = [count = pool.releaseCount](const Released &one) {
    return count - one.number >= restLength;
  };
  // The newest first, which keeps a loop to a few streams.
  for (size_t age = 1; age <= std::min(candidateCount, released.size());
       ++age) {
    Released one = released.end()[-age];
    if (hasRested(one) && one.followedWait &&
        one.stream->timeline.isFinished()) {
      released.erase(released.end() - age);
      one.stream->holders = 1;
      return one.stream;
    }
  }
  for (size_t left = std::min(candidateCount, released.size());
       left != 0 && !released.empty(); --left) {
    Released oldest = released.front();
    released.pop_front();
    lock.unlock();
    bool isReady = hasRested(oldest) && isIdle(*oldest.stream);
    lock.lock();
    if (isReady) {
      oldest.stream->holders = 1;
      return oldest.stream;
    }
    released.push_back(oldest);
  }
  return nullptr;
}

Stream *StreamPool::share(Pool &pool) {
  for (size_t tried = 0; tried < candidateCount; ++tried) {
    Lock lock(pool.mutex);
    size_t count = pool.all.size();
    if (count < joinedStreamsCap)
      break;
    Stream &stream =
        *pool.all[neverShared + pool.shareCursor++ % (count - neverShared)];
    lock.unlock();
    if ((count >= streamsCap || stream.isJoined) && stream.holders != 0 &&
        stream.pushCount == 0 && isIdle(stream)) {
      lock.lock();
      if (stream.holders == 0)
        continue;
      stream.isJoined = false;
      ++stream.holders;
      return &stream;
    }
  }
  return nullptr;
}

Stream &StreamPool::create(Device &device, int priority) {
  Stream &stream = table.create(device, priority);
  Pool &pool = poolOf(device, priority);
  Lock lock(pool.mutex);
  pool.all.push_back(&stream);
  return stream;
}

Stream &StreamPool::acquire(Device &device) {
  Stream *stream = reuse(poolOf(device, unshared));
  return stream ? *stream : create(device, unshared);
}

Stream &StreamPool::acquireOrShare(Device &device, int priority) {
  priority = std::clamp(priority, mostUrgent, 0);
  Stream *stream = reuse(poolOf(device, priority));
  if (!stream)
    stream = share(poolOf(device, priority));
  return stream ? *stream : create(device, priority);
}

bool StreamPool::takeBack(Stream &stream) {
  Pool &pool = poolOf(stream.device, stream.priority);
  Lock lock(pool.mutex);
  auto found = std::ranges::find(pool.released.rbegin(), pool.released.rend(),
                                 &stream, &Released::stream);
  if (found == pool.released.rend())
    return false;
  pool.released.erase(std::next(found).base());
  stream.holders = 1;
  return true;
}

void StreamPool::release(Stream &stream) {
  bool followedWait =
      steadyNanoseconds() - stream.lastWaitEnd < shortestSubmission;
  Pool &pool = poolOf(stream.device, stream.priority);
  Lock lock(pool.mutex);
  // Any other holder has left it alone since it was shared.
  stream.isJoined = stream.holders > 1;
  if (stream.holders == 0)
    return;
  if (--stream.holders == 0)
    pool.released.push_back({&stream, ++pool.releaseCount, followedWait});
}

} // namespace mgpu
