#include "Copies.h"

#include "mgpu/Memory.h"
#include "mgpu/Stream.h"

#include <utility>

namespace mgpu::python {

static bool needsCopy(const Array &array, const Program &program) {
  const Parameter &parameter = *array.parameter;
  // What a program assumes is of the address before the offset.
  const int64_t start = std::bit_cast<int64_t>(array.view.data) -
                        parameter.offset * parameter.elementBytes;
  return (!program.isOnCpu() && (array.device.isHost() ? parameter.isOnDevice
                                                       : parameter.isOnHost)) ||
         (parameter.escapes && !array.mayChange) ||
         !array.view.liesLike(array.copy) ||
         (start & (parameter.alignment - 1)) != 0;
}

static void decideToCopy(Array &array) {
  View copy = array.parameter->layOut(array.view).first;
  copy.data = array.view.data;
  if (copy.overlapsItself())
    array.parameter->refuse("needs a copy, in which the strides of its type "
                            "would make elements overlap");
  array.isCopied = true;
  array.isCopyShared = array.parameter->isOnHost;
  array.isCopiedBack = array.mayChange;
}

Copies::Copies(Arguments &arguments, const Program &program)
    : arguments(arguments), isOnCpu(program.isOnCpu()) {
  for (Array &array : arguments.arrays) {
    array.copy = array.parameter->constrain(array.view);
    if (needsCopy(array, program))
      decideToCopy(array);
  }
  for (Array &written : arguments.arrays)
    for (Array &other : arguments.arrays)
      if (written.mayChange && &other != &written)
        separate(written, other);
  for (const Array &array : arguments.arrays)
    if (array.isCopyShared)
      arguments.awaited = array.parameter;
}

/// Keeps a tensor from seeing a write, and a memref from missing one.
void Copies::separate(Array &written, Array &other) {
  auto isApart = [](const Array &array) {
    return array.isCopied || array.twin;
  };
  if (!other.parameter->isMemRef) {
    if (!isApart(written) && !other.isCopied &&
        other.view.overlaps(written.view))
      decideToCopy(other);
  } else if (isApart(written) || isApart(other)) {
    if (other.view == written.view)
      join(written.view);
    else if (other.mayChange && other.view.overlaps(written.view))
      other.parameter->refuse("overlaps another argument that may be written, "
                              "and one of them needs a copy");
  }
}

/// Gives all memrefs of that view one copy.
void Copies::join(const View &view) {
  std::vector<Array *> all;
  for (Array &array : arguments.arrays)
    if (array.parameter->isMemRef && array.view == view)
      all.push_back(&array);
  auto owner = std::ranges::find_if(all, [&](const Array *candidate) {
    const Parameter &own = *candidate->parameter;
    const View copy = own.layOut(view).first;
    return std::ranges::all_of(all, [&](const Array *array) {
      const Parameter &other = *array->parameter;
      return copy.liesLike(other.constrain(copy)) &&
             (other.alignment == other.elementBytes ||
              (other.alignment <= own.alignment && other.offset == own.offset));
    });
  });
  if (owner == all.end())
    all.back()->parameter->refuse(
        "is also another argument, whose layout differs");
  Array &chosen = **owner;
  decideToCopy(chosen);
  for (Array *array : all) {
    chosen.isCopyShared |= array->parameter->isOnHost;
    chosen.isCopiedBack |= array->mayChange;
    if (array == &chosen)
      continue;
    array->isCopied = array->isCopiedBack = false;
    array->twin = &chosen;
  }
}

void Copies::make(Array &array) {
  const Parameter &parameter = *array.parameter;
  auto [copy, bytes] = parameter.layOut(array.view);
  void *block = blocks.emplace_back(mgpuMemAlloc(
      bytes + parameter.alignment, /*stream=*/nullptr, array.isCopyShared));
  if (!block)
    return;
  const int64_t first = std::bit_cast<int64_t>(block) +
                        std::bit_cast<int64_t>(copy.data),
                skipped = parameter.offset * parameter.elementBytes;
  copy.data = std::bit_cast<char *>(
      first + ((skipped - first) & (parameter.alignment - 1)));
  array.copy = copy;
  copy.copyFrom(array.view);
}

/// The CPU device's kernels reach only the host memory that is registered.
void Copies::lend(const View &view) {
  if (view.bytes() == 0)
    return;
  mgpuMemHostRegisterMemRef(view.rank, View::Descriptor(view),
                            view.elementBytes);
  lent.push_back(&view);
}

void Copies::make() {
  for (Array &array : arguments.arrays)
    if (array.isCopied)
      make(array);
    else if (isOnCpu && !array.twin &&
             (array.parameter->isOnDevice || array.parameter->escapes))
      lend(array.view);
  for (Array &array : arguments.arrays) {
    if (array.twin)
      array.copy = array.parameter->constrain(array.twin->copy);
    array.copy.describe(&arguments.words[array.firstWord],
                        array.parameter->offset);
  }
  if (std::ranges::any_of(arguments.arrays, &Array::isCopyShared))
    mgpuStreamSynchronize(/*stream=*/nullptr);
}

void Copies::copyBack() const {
  for (const Array &array : arguments.arrays)
    if (array.isCopiedBack)
      array.view.copyFrom(array.copy);
}

void Copies::takeBack() {
  for (const View *view : std::exchange(lent, {}))
    mgpuMemHostUnregisterMemRef(view->rank, View::Descriptor(*view),
                                view->elementBytes);
}

void Copies::free() {
  for (void *block : std::exchange(blocks, {}))
    mgpuMemFree(block, /*stream=*/nullptr);
}

} // namespace mgpu::python
