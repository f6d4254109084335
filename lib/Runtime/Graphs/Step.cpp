#include "Runtime/Graphs/Step.h"

#include <cstring>
#include <numeric>

namespace mgpu {

using backend::MemoryKind;

void Step::setKey(const Key &given) {
  key = given;
  hash = std::accumulate(key.numbers.begin(), key.numbers.end(),
                         uint64_t{addressOf(key.function)}, mixHash);
}

static void pack(decltype(Step::arguments) &packed,
                 std::span<const size_t> sizes, void **params) {
  packed.resize(std::reduce(sizes.begin(), sizes.end()));
  for (char *at = packed.data(); size_t size : sizes) {
    // Most have this size, which needs no call.
    if (size == sizeof(Address))
      std::memcpy(at, *params++, sizeof(Address));
    else
      std::memcpy(at, *params++, size);
    at += size;
  }
}

bool Step::assign(const Operation &operation, const Device &device,
                  backend::Platform &platform) {
  name = operation.name;
  mayBlock = operation.mayBlock();
  if (const auto *launch = operation.as<Operation::Launch>()) {
    backend::Launch shape = launch->shape;
    if (launch->code.isUntried || !launch->code.paramSizes || shape.extra ||
        shape.cooperative || shape.hasClusters())
      return false;
    pack(arguments, *launch->code.paramSizes,
         std::exchange(shape.params, nullptr));
    auto [x, y, z] = shape.block;
    setKey(
        {launch->function,
         {uint64_t(x), uint64_t(y), uint64_t(z), uint64_t(shape.sharedBytes)}});
    work = backend::KernelNode{&launch->code, shape};
    return true;
  }

  enum : uint64_t { IsFill, IsCopy, IsReadback, IsDense };
  arguments.clear();
  if (const auto *dense = operation.as<Operation::Dense>()) {
    setKey({nullptr, {IsDense, addressOf(dense->plan.get())}});
    work = *dense;
    return true;
  }

  // A node keeps its allocations, which an address alone does not identify.
  bool isAllOnDevice = true;
  auto allocationAt = [&](Address address) {
    backend::PointerInfo info = platform.describe(address);
    isAllOnDevice &=
        info.kind == MemoryKind::Device && info.device == device.info.ordinal;
    return info.id;
  };
  const auto *copy = operation.as<Operation::Copy>();
  if (const auto *fill = operation.as<Operation::Fill>()) {
    setKey({nullptr,
            {IsFill, fill->count, allocationAt(fill->destination),
             fill->elementBytes}});
    work = *fill;
  } else if (copy && !copy->issue) {
    setKey({nullptr,
            {IsCopy, copy->bytes, allocationAt(copy->source),
             allocationAt(copy->destination)}});
    work = backend::Copy(*copy);
  } else if (copy && copy->destinationKind == MemoryKind::Pageable &&
             !copy->isOfView && copy->bytes <= longestReadback) {
    setKey({nullptr, {IsReadback, copy->bytes, allocationAt(copy->source)}});
    work = backend::Copy{/*destination=*/0, copy->source, copy->bytes,
                         MemoryKind::Pinned, MemoryKind::Device};
  } else {
    return false;
  }
  return isAllOnDevice;
}

backend::Node Step::node(std::vector<void *> &params) const {
  backend::Node whole = work;
  auto *kernel = std::get_if<backend::KernelNode>(&whole);
  if (!kernel || !kernel->kernel->paramSizes)
    return whole;
  params.clear();
  for (Address at = addressOf(arguments.data());
       size_t size : *kernel->kernel->paramSizes)
    params.push_back(pointerTo(std::exchange(at, at + size)));
  kernel->launch.params = params.empty() ? nullptr : params.data();
  return whole;
}

} // namespace mgpu
