#include "Runtime/Order/Operation.h"

#include <utility>

namespace mgpu {

bool Operation::mayBlock() const {
  if (const auto *launch = as<Launch>())
    return !launch->isBuiltIn;
  if (const auto *wait = as<WaitForEvent>())
    return wait->event.mayFollowKernel();
  if (const auto *wait = as<WaitForStream>())
    return wait->stream.timeline.hasUnfinishedKernel();
  return as<Call>() && as<Call>()->mayBlock;
}

bool Operation::mayTouch(Range bytes) const {
  auto touches = [&](Address begin, size_t size) {
    return bytes.intersects({begin, begin + size});
  };
  if (const auto *copy = as<Copy>())
    return touches(copy->destination, copy->bytes) ||
           touches(copy->source, copy->bytes);
  if (const auto *fill = as<Fill>())
    return touches(fill->destination, fill->count * fill->elementBytes);
  return as<Launch>() || as<Dense>() || as<Call>();
}

static void forEachWord(const std::vector<size_t> &sizes, void **params,
                        absl::FunctionRef<void(Address)> visit) {
  // The system maps nothing this low, and a memref's offset and strides are.
  constexpr Address lowestAddress = 1 << 16;
  Address previous = 0;
  for (size_t size : sizes) {
    const char *bytes = static_cast<const char *>(*params++);
    for (size_t at = 0; at + sizeof(Address) <= size; at += sizeof(Address)) {
      Address word = 0;
      std::memcpy(&word, bytes + at, sizeof word);
      // A memref holds the same pointer twice.
      if (word >= lowestAddress && std::exchange(previous, word) != word)
        visit(word);
    }
  }
}

void Operation::forEachAddress(absl::FunctionRef<void(Address)> visit) const {
  for (Address operand : operands)
    if (operand != 0)
      visit(operand);
  if (const auto *launch = as<Launch>()) {
    if (!launch->isBuiltIn && launch->code.paramSizes && !launch->shape.extra)
      forEachWord(*launch->code.paramSizes, launch->shape.params, visit);
  } else if (const auto *copy = as<Copy>()) {
    // Pageable memory is done with when the call returns.
    if (copy->destinationKind != backend::MemoryKind::Pageable)
      visit(copy->destination);
    if (copy->sourceKind != backend::MemoryKind::Pageable)
      visit(copy->source);
  } else if (const auto *fill = as<Fill>()) {
    visit(fill->destination);
  }
}

namespace {

struct Issuer {
  void operator()(const Operation::Launch &launch) const {
    launch.code.launch(launch.shape, stream.handle);
    if (launch.code.isUntried)
      launch.code.isUntried = false;
  }
  void operator()(const Operation::Copy &copy) const {
    copy.issue ? (*copy.issue)()
               : stream.device.memory().copy(copy, stream.handle);
  }
  void operator()(const Operation::Fill &fill) const {
    stream.device.memory().fill(fill, stream.handle);
  }
  void operator()(const Operation::Dense &dense) const {
    dense.plan->run(dense.addresses, stream.handle);
  }
  void operator()(const Operation::Prefetch &hint) const {
    stream.device.memory().prefetch(hint.managed, hint.to, stream.handle);
  }
  void operator()(const Operation::Call &call) const { call.issue(); }
  void operator()(const Operation::Record &record) const {
    stream.queues().record(record.event.handle, stream.handle);
  }
  void operator()(const Operation::WaitForEvent &wait) const {
    stream.queues().wait(stream.handle, wait.event.handle);
  }
  void operator()(const Operation::WaitForStream &wait) const {
    Fence::record(wait.stream).precede(stream);
  }

  Stream &stream;
};

} // namespace

void Operation::issue(Stream &stream) const {
  auto run = [&] { std::visit(Issuer{stream}, command); };
  if (!name || !trace::isOn())
    return run();
  const auto *copy = as<Copy>();
  const auto *fill = as<Fill>();
  const auto *call = as<Call>();
  trace::time(stream.device, stream.handle, name,
              copy   ? copy->bytes
              : fill ? fill->count * fill->elementBytes
              : call ? call->bytes
                     : 0,
              run);
}

} // namespace mgpu
