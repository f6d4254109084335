// One piece of work for a stream. It refers to the caller's data, and so lasts
// only for the call that built it.

#ifndef MGPU_RUNTIME_ORDER_OPERATION_H
#define MGPU_RUNTIME_ORDER_OPERATION_H

#include "Backend/Dense.h"
#include "Runtime/Order/EventPool.h"

#include <absl/functional/function_ref.h>
#include <variant>

namespace mgpu {

/// What a library's work needs for as long as a graph holds that.
class GraphOwner {
public:
  virtual ~GraphOwner() = default;

  /// These come around each launch of the graph. The first may refuse it.
  virtual void beforeLaunch(Stream &stream) = 0;
  virtual void afterLaunch(Stream &stream) = 0;
};

struct Operation {
  struct Launch {
    backend::Kernel &code;
    const backend::Launch &shape;
    /// The handle that programs know the kernel by.
    const void *function;
    /// One of the runtime's own, which ends by itself as a copy does.
    bool isBuiltIn = false;
  };
  struct Copy : backend::Copy {
    /// Does the copy, unless one call of the back end does.
    std::optional<absl::FunctionRef<void()>> issue;
    /// Its pageable side is strided, and only `issue` knows how.
    bool isOfView = false;
  };
  using Fill = backend::Fill;
  using Dense = backend::DenseNode;
  struct Prefetch {
    Range managed;
    backend::Memory::Side to;
  };
  /// A graph, or the work of a library.
  struct Call {
    absl::FunctionRef<void()> issue;
    /// The kernels that it is known to launch.
    std::span<const void *const> functions;
    /// False if it is only copies, fills and built-in kernels.
    bool mayBlock = true;
    /// For a trace.
    size_t bytes = 0;
    std::shared_ptr<GraphOwner> owner;
  };
  struct Record {
    const Event &event;
  };
  struct WaitForEvent {
    const Event &event;
  };
  struct WaitForStream {
    Stream &stream;
  };

  template <typename Command>
  const Command *as() const {
    return std::get_if<Command>(&command);
  }

  /// True if it may wait for other work, or for the host.
  bool mayBlock() const;
  /// False only if it is known to leave those bytes alone.
  bool mayTouch(Range bytes) const;
  /// Visits an address in each piece of memory that it names. Any number among
  /// a kernel's arguments may be one.
  void forEachAddress(absl::FunctionRef<void(Address)> visit) const;

  /// Hands it to the back end.
  void issue(Stream &stream) const;

  std::variant<Launch, Copy, Fill, Dense, Prefetch, Call, Record, WaitForEvent,
               WaitForStream>
      command;
  /// For a trace. Null if it only keeps an order or gives a hint.
  const char *name = nullptr;
  /// The memory of a call, a product or a built-in kernel.
  std::span<const Address> operands;
  /// It may touch memory that it does not name, print, or wait for other work.
  bool isOpaque = false;
  /// The bytes that it fills from pageable memory.
  Range uploaded;
  /// Only a real wait empties the device's buffer for that.
  bool mayPrint = false;
};

/// For an upload whose bytes do not lie in one range.
constexpr Range anywhere{0, UINTPTR_MAX};

} // namespace mgpu

#endif
