// Device memory for the work of one call. Giving it back is no barrier, and so
// holds up no other stream: a block rests until an event behind that work is
// done. Thread safe.

#ifndef MGPU_RUNTIME_TEMPORARIES_H
#define MGPU_RUNTIME_TEMPORARIES_H

#include "Runtime/Allocator.h"
#include "Runtime/EventPool.h"

#include <map>

namespace mgpu {

class Temporaries {
public:
  /// Covers the work that its target is given while it lives.
  class Block {
  public:
    Block(Temporaries &owner, const Target &target, size_t bytes)
        : address(owner.take(target, bytes)), owner(owner), target(target),
          bytes(bytes) {}
    Block(const Block &) = delete;
    ~Block() { owner.giveBack(target, address, bytes); }

    const Address address;

  private:
    Temporaries &owner;
    const Target &target;
    const size_t bytes;
  };

  explicit Temporaries(Allocator &allocator) : allocator(allocator) {}

  /// Waits for all resting blocks, and frees them.
  void trim();

private:
  struct Resting {
    Address address;
    size_t bytes;
    backend::Event event;
  };

  /// The resting blocks of one stream, oldest first.
  struct Line {
    std::deque<Resting> blocks;
    size_t bytes = 0;
  };
  using Stream = std::pair<Device *, backend::Stream>;

  Address take(const Target &target, size_t bytes);
  void giveBack(const Target &target, Address address, size_t bytes) noexcept;
  std::vector<Stream> streamsWithBlocks();
  void reclaim(Stream stream, size_t limit);

  Allocator &allocator;
  EventPool events;
  std::mutex mutex;
  std::map<Stream, Line> lines;
};

} // namespace mgpu

#endif
