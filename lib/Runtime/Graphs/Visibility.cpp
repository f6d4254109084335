#include "Runtime/Graphs/Visibility.h"

namespace mgpu {

/// Tells addresses from sizes, strides and doubles.
static bool mayBeAddress(uint64_t word) {
  return word >> 32 != 0 ? word >> 57 == 0 : isMapped(word);
}

bool Visibility::isObservable(const Operation &operation) const {
  if (operation.isOpaque)
    return true;
  // Work that others queued on their own streams may do anything.
  if (const auto *wait = operation.as<Operation::WaitForEvent>())
    return !wait->event.stream || !wait->event.stream->isOwn;
  if (const auto *wait = operation.as<Operation::WaitForStream>())
    return !wait->stream.isOwn;

  const auto *launch = operation.as<Operation::Launch>();
  bool hasArguments = launch && !launch->isBuiltIn;
  if (hasArguments &&
      (isAnyMemoryVisible() || !launch->code.paramSizes || launch->shape.extra))
    return true;
  bool isVisible = false;
  operation.forEachAddress([&](Address address) {
    if (std::optional<backend::PointerInfo> block = allocator.find(address))
      isVisible |=
          block->kind != backend::MemoryKind::Device || block->isShared;
    else
      isVisible = isVisible || !hasArguments || mayBeAddress(address);
  });
  return isVisible;
}

} // namespace mgpu
