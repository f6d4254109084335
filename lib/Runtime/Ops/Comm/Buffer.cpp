#include "Runtime/Ops/Comm/Buffer.h"

namespace mgpu::comm {

Buffer::Buffer(memrefs::Locator &locator, memrefs::Role role,
               memrefs::Call::Unranked given, kernels::Number type)
    : type(type), rank(given.rank) {
  const MemRef view =
      memrefs::readMemRef(role, rank, given.descriptor, bytesOf(type));
  if (!memrefs::checkShapes(view.sizes, view.sizes, view.elementBytes)) {
    count = 0;
    residence = memrefs::pageable;
    return;
  }
  first = view.first;
  for (int64_t i = rank - 1; i >= 0; --i) {
    sizes[i] = view.sizes[i];
    strides[i] = view.strides[i];
    isContiguous &= sizes[i] == 1 || strides[i] == count;
    count *= sizes[i];
  }
  residence = locator.locate(role, view, view.span());
  if (first % view.elementBytes != 0)
    refuse(memrefs::nameOf(role), " is not aligned to its elements");
  if (role == memrefs::Destination)
    memrefs::checkDestination(view);
}

Buffer::Buffer(Address first, int64_t count, kernels::Number type,
               memrefs::Residence residence)
    : first(first), count(count), type(type), residence(residence),
      sizes{count}, strides{1} {}

MemRef Buffer::memref() const {
  const MgpuMemRef start{nullptr, pointerTo(first), 0};
  MemRef view(/*rank=*/0, &start, bytesOf(type));
  view.sizes = std::span(sizes).first(rank);
  view.strides = std::span(strides).first(rank);
  return view;
}

/// The elements may end inside a row, so each dimension gives at most one box.
void Buffer::copy(const Buffer &row, bool isWritten,
                  memrefs::Executor &executor, const Target &target) const {
  if (row.count == 0)
    return;
  const Pins::Use pins = executor.usePins();
  Buffer box = isContiguous ? Buffer(first, row.count, type, residence) : *this;
  Buffer packed = box;
  packed.first = row.first;
  packed.residence = row.residence;
  for (int64_t i = box.rank - 1, stride = 1; i >= 0; stride *= box.sizes[i--])
    packed.strides[i] = stride;
  const Buffer &to = isWritten ? box : packed, &from = isWritten ? packed : box;
  for (int64_t i = 0, left = row.count; left != 0; ++i) {
    const int64_t whole = box.sizes[i] = packed.sizes[i] =
        left / packed.strides[i];
    left %= packed.strides[i];
    if (whole != 0) {
      const memrefs::Job job{{},
                             memrefs::layOutCopy(to.memref(), from.memref()),
                             {to.residence, from.residence}};
      memrefs::Executor::check(job, target);
      executor.run(job, target);
    }
    for (Buffer *side : {&box, &packed}) {
      side->first += whole * side->strides[i] * bytesOf(type);
      side->sizes[i] = 1;
    }
  }
}

} // namespace mgpu::comm
