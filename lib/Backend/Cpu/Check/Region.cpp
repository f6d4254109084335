#include "Backend/Cpu/Check/Region.h"

#include "Backend/Cpu/Arena.h"
#include "Support/Text.h"

#include <sys/mman.h>

namespace mgpu::backend::cpu {

static constexpr size_t largestOnHeap = 32 * mebibyte;

Zeros::Zeros(size_t bytes)
    : data(bytes <= largestOnHeap
               ? std::calloc(bytes, 1)
               : mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, /*fd=*/-1,
                      /*offset=*/0)),
      bytes(bytes) {
  if (!data || data == MAP_FAILED)
    throw std::bad_alloc();
  if (bytes > largestOnHeap)
    madvise(data, bytes, MADV_HUGEPAGE);
}

Zeros::~Zeros() {
  if (bytes <= largestOnHeap)
    std::free(data);
  else
    munmap(data, bytes);
}

void Region::addShadow(bool isUnwritten) {
  const size_t count = range.size() / wordBytes + 2;
  shadow = std::make_shared<Zeros>(count * sizeof(Cell) +
                                   (isUnwritten ? range.size() : 0));
  cells = static_cast<Cell *>(shadow->data);
  if (isUnwritten)
    unwritten = static_cast<char *>(
        std::memset(static_cast<void *>(cells + count), 0xff, range.size()));
}

const char *Region::scanUnwritten(Address address, size_t bytes) const {
  char *marks = unwritten + (address - range.begin);
  if (std::string_view(marks, bytes).find_first_not_of('\0') ==
      std::string::npos)
    return nullptr;
  if (!isSeenByHost())
    return marks;
  bool isAnyLeft = false;
  for (Address at = address; at < address + bytes; ++at) {
    const Address word = roundDown(at, wordBytes);
    // The host may well have written a byte of -1.
    if (word + wordBytes > range.end || *elementsAt<int8_t>(at) == -1 ||
        *elementsAt<uint32_t>(word) != unwrittenWord)
      marks[at - address] = 0;
    isAnyLeft |= marks[at - address] != 0;
  }
  return isAnyLeft ? marks : nullptr;
}

std::string Region::describe() const {
  constexpr const char *kinds[] = {"device block",    "host_shared block",
                                   "pinned block",    "registered memory",
                                   "global variable", "workgroup buffer",
                                   "private buffer"};
  const Arena &arena = Arena::get();
  std::string text = concat("the ", isFreed ? "freed " : "", kinds[kind],
                            name.empty() ? "" : " '" + name + "'", " of ",
                            range.size(), " bytes");
  if (kind < Variable)
    text += " at " + formatAddress(kind == Device ? arena.aliasOf(range.begin)
                                                  : range.begin);
  if (!place.empty())
    text +=
        (kind == Registered ? ", registered at " : ", allocated at ") + place;
  return placeOfFree.empty() ? text : text + " and freed at " + placeOfFree;
}

} // namespace mgpu::backend::cpu
