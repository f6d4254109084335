// One thread of the mix. All its work forms one chain, which moves from stream
// to stream in each way that mgpu promises to order. So its buffers' models can
// change in the order of its calls.

#ifndef MGPU_TEST_STRESS_WORKER_H
#define MGPU_TEST_STRESS_WORKER_H

#include "Stress/Buffer.h"
#include "Support/View.h"

#include <list>

namespace mgpu::test {

/// What all threads share. It does not change while they run.
struct Setting {
  bool isCpu, isCuda, isHip;
  /// A simulated driver runs no kernel of a memref operation or of cuSPARSE.
  bool isSimulated;
  bool isTight;
  /// Of sm_90 or later.
  bool hasClusters;
  int devices;
  MgpuFunction add, copy, delay, fill;
  /// One on each device, for all its tensor maps, since those are never freed.
  std::vector<void *> tensors;
};

/// Changes the models as the work that was just queued will change the memory.
using Effect = std::function<void()>;

class Worker {
public:
  Worker(const Setting &setting, const Random &random, bool mayBeVisible);
  Worker(const Worker &) = delete;
  ~Worker();

  enum Need { Any = 0, Local = 1, ForKernels = 2 | Local, Plain = 4 | Local };
  /// One of its buffers, or a new one. It lasts until the end of the step.
  Buffer &pick(Need need, const Buffer *other = nullptr);
  Buffer &make(Buffer::Kind kind, Bytes contents);
  Buffer::Kind anyKind();
  Bytes noise(size_t size);
  /// Takes it out of `buffers`.
  std::list<Buffer> giveUp(const Buffer &buffer);

  void verify(const Buffer &buffer);
  /// Verifies and frees its oldest buffers, until `kept` are left.
  void retire(size_t kept);
  /// After work that a simulated driver does not do.
  void standIn(Buffer &destination) const;

  /// Goes on with a new stream, which is null only if it may be.
  void moveTo(int nextDevice, bool mayBeNull = true);
  /// The same, after `wait` alone has ordered the two.
  void moveBehind(const std::function<void()> &wait);
  void leaveNullStream();
  /// Sometimes holds the stream up, so that a missing wait shows on a GPU.
  void dawdle();

  template <typename... Arguments>
  void launch(MgpuFunction function, Arguments... arguments) {
    void *params[] = {&arguments...};
    CALL(mgpuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, /*sharedBytes=*/0,
                           stream, params, /*extra=*/nullptr,
                           sizeof...(arguments));
  }

  const Setting &setting;
  Random random;
  /// Whether there may be memory that both the host and kernels can see.
  const bool mayBeVisible;
  int device;
  MgpuStream stream;
  std::list<Buffer> buffers;

private:
  MgpuStream newStream(bool mayBeNull);
};

/// `length` of the `size` elements of a buffer, from `start`.
struct Part {
  Part(Random &random, int64_t size)
      : length(random.oneIn(4) ? size : 1 + random.upTo(size - 1)),
        start(random.upTo(size - length)) {}

  int64_t length, start;
};

} // namespace mgpu::test

#endif
