#include "Runtime/Ops/Dense/Products.h"

#include "Runtime/Ops/Blocks.h"
#include "Runtime/Ops/MemRefs/Launch.h"
#include "Runtime/Ops/MemRefs/Overlap.h"

#include <cstdio>
#include <numeric>

namespace mgpu::dense {
namespace {

constexpr size_t planLimit = 512;
/// No library asks more of an operand, and of its workspace.
constexpr size_t operandAlignment = 16, workspaceAlignment = 256;
constexpr int64_t mostBlocks = 1 << 20;

int64_t countOf(const kernels::Tensor &tensor) {
  return std::ranges::count(tensor.sizes, 0) != 0
             ? 0
             : std::reduce(tensor.sizes, std::end(tensor.sizes), int64_t{1},
                           std::multiplies());
}

bool liesAlike(const kernels::Tensor &one, const kernels::Tensor &other) {
  for (size_t i = 0; i < std::size(one.sizes); ++i)
    if (one.sizes[i] != 1 && one.strides[i] != other.strides[i])
      return false;
  return true;
}

} // namespace

Target Products::locate(const Shapes &shapes, memrefs::Locator &locator,
                        void *stream) {
  const MemRef &result = shapes.memrefs[Product::Result];
  memrefs::checkDestination(result);
  std::array<memrefs::Residence, Product::OperandCount> residences{};
  for (size_t i = 0; i < residences.size(); ++i) {
    const MemRef &memref = shapes.memrefs[i];
    if (std::ranges::count(memref.sizes, 0) != 0)
      continue;
    residences[i] = locator.locate(memrefs::Role(i), memref, memref.span(),
                                   shapes.nameOf(i));
    if (memref.first % memref.elementBytes != 0)
      refuse(shapes.nameOf(i), " is not aligned to its elements");
    if (i != Product::Result && memrefs::overlap(result, memref))
      refuse("the destination overlaps ", shapes.nameOf(i));
  }
  Target target = memrefs::chooseTarget(resources, stream, residences);
  const Device &device = target.device();
  for (size_t i = 0; i < residences.size(); ++i) {
    if (residences[i].isPageable())
      refuse(shapes.nameOf(i), " is host memory that the device cannot reach; "
                               "copy it to the device");
    if (residences[i].isOutOfReach(device))
      refuse(shapes.nameOf(i), " is on device ",
             residences[i].device.value_or(0), ", but the stream is of device ",
             device.info.ordinal);
  }
  return target;
}

Products::Plan Products::planFor(const Key &key) {
  Lock lock(mutex);
  if (auto known = std::ranges::find(plans, key, &std::pair<Key, Plan>::first);
      known != plans.end()) {
    plans.splice(plans.begin(), plans, known);
    return known->second;
  }
  lock.unlock();
  Plan plan, leaving;
  try {
    trace::Span span(trace::HostSpan::Call, "plan a dense product");
    backend::RelaxedRules relaxed(key.device->graphs());
    plan = resources.acquire(
        [&] { return key.device->plan(key.product, key.alignment); });
  } catch (const Error &error) {
    if (error.failure != Failure::Unavailable)
      throw;
    if (!hasToldOfFallback[key.product.isConvolution].exchange(true))
      std::fprintf(
          stderr, "mgpu: a slower kernel of mgpu's own computes %s, since %s\n",
          key.product.isConvolution ? "convolutions" : "matrix products",
          error.what());
  }
  lock.lock();
  plans.emplace_front(key, plan);
  if (plans.size() > planLimit) {
    leaving = std::move(plans.back().second);
    plans.pop_back();
  }
  lock.unlock();
  return plan;
}

void Products::run(const Plan &plan, const Shapes &shapes,
                   const Addresses &given, const Target &target) {
  const Product &asked = shapes.product, &planned = plan->product;
  std::array<std::optional<size_t>, Product::OperandCount> repackedAt;
  size_t bytes = plan->workspaceBytes;
  for (size_t i = 0; i < given.size(); ++i)
    if (!liesAlike(asked.operands[i], planned.operands[i])) {
      repackedAt[i] = bytes = roundUp(bytes, workspaceAlignment);
      bytes += countOf(asked.operands[i]) * bytesOf(asked.typeOf(i));
    }
  const Scratch scratch(resources, target, bytes);
  backend::DenseNode node{plan, {given, scratch.address}};
  Addresses &used = node.addresses.operands;
  auto repack = [&](size_t i, bool isBack) {
    auto viewOf = [&](const Product &product, Address first) {
      MemRef view = shapes.memrefs[i];
      view.first = first;
      view.sizes = product.operands[i].sizes;
      view.strides = product.operands[i].strides;
      return view;
    };
    MemRef from = viewOf(asked, given[i]), to = viewOf(planned, used[i]);
    memrefs::launch(resources, target, memrefs::Action(),
                    isBack ? memrefs::layOutCopy(from, to)
                           : memrefs::layOutCopy(to, from));
  };
  for (size_t i = 0; i < given.size(); ++i) {
    if (std::optional<size_t> offset = repackedAt[i]) {
      used[i] = scratch.address + *offset;
      if (i != Product::Result || asked.accumulates)
        repack(i, /*isBack=*/false);
    }
  }
  resources.submit(
      target, {node, asked.isConvolution ? "(convolution)" : "(matrix product)",
               given});
  if (repackedAt[Product::Result])
    repack(Product::Result, /*isBack=*/true);
}

void Products::multiply(const Call &call) {
  const Shapes shapes(call);
  const Product &product = shapes.product;
  const int64_t count = countOf(product.operands[Product::Result]);
  if (count == 0)
    return;
  memrefs::Locator locator(resources, transfers);
  const Target target = locate(shapes, locator, call.stream);
  Addresses given{};
  Key key{product, operandAlignment, &target.device()};
  bool isAnyEmpty = false;
  for (size_t i = 0; i < given.size(); ++i) {
    given[i] = shapes.memrefs[i].first;
    key.alignment = std::gcd(key.alignment, given[i]);
    isAnyEmpty |= countOf(product.operands[i]) == 0;
  }
  if (Plan plan = isAnyEmpty ? nullptr : planFor(key))
    return run(plan, shapes, given, target);
  const int64_t blocks =
      std::min((count - 1) / kernels::blockThreads + 1, mostBlocks);
  kernels::ProductArguments arguments{product,
                                      {given[0], given[1], given[2]},
                                      count,
                                      blocks * kernels::blockThreads};
  memrefs::launch(resources, target, kernels::Family::Multiply,
                  uint32_t(product.type), blocks, &arguments, given,
                  /*uploaded=*/{});
}

void warmUp(Devices &devices, bool hasConvolutions) {
  // First, since this needs no context.
  attempt([&] {
    devices.platform().loadDenseLibraries(devices.currentOrdinal(),
                                          hasConvolutions);
  });
  Device &device = devices.current();
  Product square{.type = kernels::Number::F32,
                 .resultType = kernels::Number::F32};
  for (kernels::Tensor &operand : square.operands) {
    std::ranges::fill(operand.sizes, 1);
    std::fill_n(operand.sizes, 3, 64);
    backend::pack(operand);
  }
  attempt([&] {
    backend::RelaxedRules relaxed(device.graphs());
    device.plan(square, operandAlignment);
  });
}

} // namespace mgpu::dense
