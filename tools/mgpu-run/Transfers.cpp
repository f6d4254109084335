#include "Transfers.h"

#include "mgpu/Blocks.h"
#include "mgpu/Device.h"
#include "mgpu/MemRef.h"
#include "mgpu/Memory.h"

#include <llvm/Support/FormatVariadic.h>
#include <mlir/IR/TypeUtilities.h>

using namespace mlir;

namespace mgpu::run {

/// The words of a descriptor. Its sizes come next, and then its strides.
enum { Allocated, Aligned, Offset, Sizes };

static size_t wordCountOf(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? Sizes + 2 * shaped.getRank() : isa<ComplexType>(type) ? 2 : 1;
}

SmallVector<std::pair<Type, ArrayRef<int64_t>>> split(ArrayRef<Type> types,
                                                      ArrayRef<int64_t> words) {
  SmallVector<std::pair<Type, ArrayRef<int64_t>>> parts;
  for (Type type : types) {
    parts.emplace_back(type, words.take_front(wordCountOf(type)));
    words = words.drop_front(wordCountOf(type));
  }
  return parts;
}

static Words describe(const void *memory, int64_t offset,
                      ArrayRef<int64_t> sizes, ArrayRef<int64_t> strides) {
  Words words{reinterpret_cast<int64_t>(memory),
              reinterpret_cast<int64_t>(memory), offset};
  llvm::append_range(words, sizes);
  llvm::append_range(words, strides);
  return words;
}

static void copyView(ArrayRef<int64_t> to, ArrayRef<int64_t> from,
                     const Array &array) {
  const auto rank = int64_t(array.shape.size());
  mgpuMemRefCopy(rank, reinterpret_cast<const MgpuMemRef *>(to.data()), rank,
                 reinterpret_cast<const MgpuMemRef *>(from.data()),
                 int64_t(array.elementBytes()),
                 /*stream=*/nullptr);
  mgpuDeviceSynchronize();
}

void refill(ArrayRef<int64_t> words, const Array &array) {
  copyView(words, describe(array.bytes.data(), 0, array.shape, array.strides()),
           array);
}

Words upload(const Array &array, Type type, bool isShared) {
  if (!isa<ShapedType>(type)) {
    Words words(wordCountOf(type));
    for (size_t i = 0, bytes = array.bytes.size() / words.size();
         i < words.size(); ++i)
      std::memcpy(&words[i], &array.bytes[i * bytes], bytes);
    return words;
  }
  SmallVector<int64_t> strides(array.shape.size(), ShapedType::kDynamic);
  int64_t offset = 0;
  if (auto memref = dyn_cast<MemRefType>(type))
    std::tie(strides, offset) = memref.getStridesAndOffset();
  offset = ShapedType::isDynamic(offset) ? 0 : offset;
  // The strides that are free go outside the others.
  int64_t reach = 1;
  for (bool isFree : {false, true})
    for (auto [stride, size] : llvm::reverse(llvm::zip(strides, array.shape))) {
      if (ShapedType::isDynamic(stride) != isFree)
        continue;
      stride = isFree ? reach : stride;
      if (stride < 0 || offset < 0)
        throw std::runtime_error(llvm::formatv(
            "cannot pass {0}, whose strides or offset are negative", type));
      reach += stride * std::max<int64_t>(size - 1, 0);
    }
  Words words = describe(mgpuMemAlloc((offset + reach) * array.elementBytes(),
                                      /*stream=*/nullptr, isShared),
                         offset, array.shape, strides);
  refill(words, array);
  return words;
}

Array download(Type type, ArrayRef<int64_t> words) {
  Array array{getElementTypeOrSelf(type)};
  if (auto shaped = dyn_cast<ShapedType>(type))
    llvm::append_range(array.shape, words.slice(Sizes, shaped.getRank()));
  array.bytes.resize(array.count() * array.elementBytes());
  if (isa<ShapedType>(type))
    copyView(describe(array.bytes.data(), 0, array.shape, array.strides()),
             words, array);
  else
    for (size_t i = 0, bytes = array.bytes.size() / words.size();
         i < words.size(); ++i)
      std::memcpy(&array.bytes[i * bytes], &words[i], bytes);
  // LLVM leaves the other bits of the byte open.
  if (array.element.isInteger(1))
    for (char &byte : array.bytes)
      byte &= 1;
  return array;
}

void release(ArrayRef<int64_t> words) {
  auto *memory = std::bit_cast<void *>(words[Allocated]);
  mgpuMemFindBlock(memory) ? mgpuMemFree(memory, /*stream=*/nullptr)
                           : std::free(memory);
}

} // namespace mgpu::run
