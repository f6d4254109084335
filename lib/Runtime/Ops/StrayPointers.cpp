#include "Runtime/Ops/StrayPointers.h"

#include <cstring>

namespace mgpu {

namespace {

enum class Stray { No, Freed, Unknown };

Stray classify(Resources &resources, Address address) {
  if (std::optional<bool> isLive = resources.allocator.isLive(address))
    return *isLive ? Stray::No : Stray::Freed;
  backend::MemoryKind kind = backend::MemoryKind::Pageable;
  if (resources.pins.firstRun(address, /*bytes=*/1).isPinned)
    return Stray::No;
  // A driver may not answer after a fault.
  attempt([&] { kind = resources.devices.platform().describe(address).kind; });
  return kind == backend::MemoryKind::Pageable ? Stray::Unknown : Stray::No;
}

Address wordAt(const void *param) {
  Address word = 0;
  std::memcpy(&word, param, sizeof word);
  return word;
}

} // namespace

void markStrayPointers(Resources &resources, const backend::Kernel &kernel,
                       backend::Launch &launch) {
  // It then checks each access.
  launch.hasStrayPointer = launch.extra != nullptr;
  if (launch.extra || !kernel.pointerParams)
    return;
  for (uint64_t bit = 1; size_t param : *kernel.pointerParams) {
    const Address address = wordAt(launch.params[param]);
    const Stray stray = address ? classify(resources, address) : Stray::No;
    launch.hasStrayPointer |= stray != Stray::No;
    launch.freedPointers |= stray == Stray::Freed ? bit : 0;
    bit <<= 1;
  }
}

void keepArguments(const Function &function, const backend::Kernel &kernel,
                   const backend::Launch &launch) {
  if (launch.extra || !kernel.paramSizes)
    return;
  const std::vector<size_t> &sizes = *kernel.paramSizes;
  Function::Arguments &kept = function.lastArguments;
  for (size_t i = 0; i < std::min(sizes.size(), kept.size()); ++i)
    if (sizes[i] == sizeof(Address))
      // Threads that launch one kernel mostly leave its line alone.
      if (Address word = wordAt(launch.params[i]);
          kept[i].load(std::memory_order_relaxed) != word)
        kept[i].store(word, std::memory_order_relaxed);
}

std::string describeStrayArguments(Resources &resources,
                                   const Function::Arguments &arguments) {
  std::string text;
  // A memref holds the same pointer twice, or nearly.
  bool wasStray = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Address address = arguments[i];
    const Stray stray = address ? classify(resources, address) : Stray::No;
    const bool isOnHost = stray == Stray::Unknown && isReadable(address);
    const bool isStray =
        isOnHost || stray == Stray::Freed ||
        (stray == Stray::Unknown && resources.allocator.wasGivenBack(address));
    if (!std::exchange(wasStray, isStray) && isStray)
      text += concat(
          text.empty() ? "" : "; ", "parameter ", i + 1, ", ",
          formatAddress(address),
          isOnHost ? ", is host memory that is not registered: give it to "
                     "gpu.host_register, or use gpu.alloc"
                   : ", is a block that gpu.dealloc has freed: free it after "
                     "the launch");
  }
  return text;
}

std::string explainHostAccess(Resources &resources, Address address) {
  if (resources.devices.opened() == 0)
    return "";
  auto blockAt = [&](Address at) {
    backend::PointerInfo info;
    if (std::optional<backend::PointerInfo> own = resources.allocator.find(at))
      info = *own;
    else if (!resources.allocator.isLive(at))
      attempt([&] { info = resources.devices.platform().describe(at); });
    return info;
  };
  std::vector<std::string> mistakes;
  if (const backend::PointerInfo touched = blockAt(address);
      touched.kind == backend::MemoryKind::Device)
    mistakes.push_back(
        concat("it touched device memory at offset ",
               address - touched.allocation.begin, " of the block of ",
               touched.allocation.size(), " bytes at ",
               formatAddress(touched.allocation.begin),
               "; copy it with gpu.memcpy, or allocate it with host_shared"));
  // The C library looks just before what it is asked to free.
  const Address next = address + sizeof(size_t);
  if (blockAt(next).allocation.begin == next)
    mistakes.push_back(
        concat("memref.dealloc or free was given the device block at ",
               formatAddress(next), "; what gpu.alloc gave needs gpu.dealloc"));
  const std::optional<bool> isLive = resources.allocator.isLive(address);
  if (mistakes.empty() && (isLive || resources.allocator.wasGivenBack(address)))
    return concat("it touched device memory at ", formatAddress(address),
                  isLive == true ? ", just outside a block"
                                 : ", in a block that gpu.dealloc has freed");
  return join(mistakes, ". Or ");
}

} // namespace mgpu
