#include "Returned.h"

#include "Allocations.h"
#include "mgpu/Blocks.h"
#include "mgpu/Memory.h"

#include <absl/cleanup/cleanup.h>
#include <map>
#include <utility>

namespace mgpu::python {

/// JAX shares only host memory that has it.
static constexpr size_t hostAlignment = 64;

/// True if the result is the function's own block, and not a copy.
bool Returned::take(const Parameter &type, const int64_t *descriptor,
                    bool isOwnBlock) {
  const Program &program = function.program;
  const View source = View::of(descriptor, type.rank(), type.elementBytes);
  Result &result = arrays.emplace_back(
      Result{std::make_shared<Storage>(), source.dense(), type.type,
             arguments.stream ? program.device : dlpack::Device()});
  keeper::Block &block = result.storage->block;
  block.device = program.device;
  block.stream = arguments.stream.value_or(nullptr);
  block.exchange = arguments.stream ? arguments.framework->exchange : nullptr;
  auto *allocated = std::bit_cast<void *>(descriptor[View::Allocated]);
  const MgpuBlock *known = isOwnBlock && (arguments.stream || program.isOnCpu())
                               ? mgpuMemFindBlock(allocated)
                               : nullptr;
  if (known && known->kind == MGPU_MEMORY_DEVICE &&
      known->device == program.device.ordinal && source.data == allocated &&
      source.liesLike(result.view)) {
    block.memory = allocated;
    if (program.isOnCpu())
      result.view.data = static_cast<char *>(hosting::hostPointer(allocated));
    return true;
  }
  const size_t bytes = (source.bytes() / hostAlignment + 1) * hostAlignment;
  void *&memory = arguments.stream ? block.memory : result.storage->onHost;
  memory = arguments.stream
               ? mgpuMemAlloc(bytes, /*stream=*/nullptr, /*hostShared=*/0)
               : std::aligned_alloc(hostAlignment, bytes);
  if (!memory)
    throw std::runtime_error("there is no memory for a result of " +
                             std::to_string(bytes) + " bytes");
  result.view.data = static_cast<char *>(memory);
  result.view.copyFrom(source);
  return false;
}

void Returned::collect(bool isWanted) {
  const Program &program = function.program;
  // None once a result has taken it over.
  std::map<void *, std::optional<allocations::Allocation>> owned;
  absl::Cleanup freeOthers = [&] {
    for (const auto &[memory, allocation] : owned)
      if (allocation && allocation->isBlock)
        mgpuMemFree(memory, /*stream=*/nullptr);
      else if (allocation)
        onHost.emplace_back(memory, std::free);
  };
  const int64_t *next = words.data();
  for (const Parameter &type : function.results) {
    const int64_t *descriptor = std::exchange(next, next + type.wordCount);
    if (!type.shape)
      continue;
    auto *memory = std::bit_cast<void *>(descriptor[View::Allocated]);
    std::optional<allocations::Allocation> own;
    if (memory && descriptor[View::Allocated] != compiler::notAllocated &&
        !(type.isMemRef && program.keepsMemory) && !owned.contains(memory)) {
      own = owned[memory] = allocations::take(memory);
      if (!own && !program.keepsMemory)
        throw std::runtime_error("the function returns memory that it has "
                                 "freed, or a memref.alloca");
    }
    if (isWanted && take(type, descriptor, own && own->isBlock))
      owned[memory].reset();
  }
}

nb::object Returned::toPython() {
  if (function.results.empty())
    return nb::none();
  nb::list values;
  const int64_t *next = words.data();
  auto array = arrays.begin();
  for (const Parameter &type : function.results) {
    if (type.shape) {
      array->storage->block.streamOwner = arguments.streamOwner.inc_ref().ptr();
      values.append(array++->giveTo(*arguments.framework));
    } else {
      values.append(type.source.attr("decode")(
          nb::bytes(next, type.wordCount * sizeof *next)));
    }
    next += type.wordCount;
  }
  return values.size() == 1 ? nb::object(values[0]) : nb::tuple(values);
}

} // namespace mgpu::python
