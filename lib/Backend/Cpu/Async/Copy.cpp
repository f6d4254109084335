#include "Backend/Cpu/Async/Copy.h"

#include "Backend/Cpu/Arena.h"

#include <cmath>
#include <cstring>
#include <utility>

namespace mgpu::backend::cpu {

template <typename Bits>
static Bits combine(const AsyncCopy &copy, Bits old, Bits given) {
  const Element type = copy.type;
  if (isFloat(type)) {
    const Element exact = type == Element::TF32 ? Element::F32 : type;
    auto flush = [&](double value) {
      return copy.flushesToZero && std::abs(value) < 0x1p-126 ? value * 0
                                                              : value;
    };
    const double one = flush(decode(exact, old)),
                 other = flush(decode(exact, given));
    return encode(exact, copy.reduction == Reduction::Add ? flush(one + other)
                         : copy.reduction == Reduction::Min
                             ? std::fmin(one, other)
                             : std::fmax(one, other));
  }
  using Signed = std::make_signed_t<Bits>;
  const bool isLess =
      isSigned(type) ? Signed(given) < Signed(old) : given < old;
  switch (copy.reduction) {
  case Reduction::Add:
    return old + given;
  case Reduction::Min:
    return isLess ? given : old;
  case Reduction::Max:
    return isLess ? old : given;
  case Reduction::Increment:
    return old >= given ? 0 : old + 1;
  case Reduction::Decrement:
    return old == 0 || old > given ? given : old - 1;
  case Reduction::And:
    return old & given;
  case Reduction::Or:
    return old | given;
  default:
    return old ^ given;
  }
}

template <typename Bits>
static void reduce(const AsyncCopy &copy, const AsyncCopy::Piece &piece) {
  for (size_t i = 0; i < piece.bytes / sizeof(Bits); ++i) {
    const std::atomic_ref element(elementsAt<Bits>(piece.to)[i]);
    for (Bits old = element; !element.compare_exchange_weak(
             old, combine(copy, old, elementsAt<Bits>(piece.from)[i]));)
      continue;
  }
}

void AsyncCopy::keepSource() {
  if (!source.empty())
    return;
  for (const Piece &piece : pieces)
    source.insert(source.end(), elementsAt<char>(piece.from),
                  elementsAt<char>(piece.from) + piece.bytes);
  for (Address next = addressOf(source.data()); Piece &piece : pieces)
    piece.from = std::exchange(next, next + piece.bytes);
}

void AsyncCopy::run() const {
  constexpr uint16_t halfOfNan = 0x7ff7;
  const int bits = formatOf(type).bits;
  for (const Piece &piece : pieces) {
    if (reduction != Reduction::None)
      (bits == 64   ? reduce<uint64_t>
       : bits == 32 ? reduce<uint32_t>
                    : reduce<uint16_t>)(*this, piece);
    else if (!piece.from && fillsWithNan)
      std::fill_n(elementsAt<uint16_t>(piece.to), piece.bytes / 2, halfOfNan);
    else if (!piece.from)
      std::memset(elementsAt<char>(piece.to), 0, piece.bytes);
    else if (type != Element::TF32)
      std::memmove(elementsAt<char>(piece.to), elementsAt<char>(piece.from),
                   piece.bytes);
    else
      for (size_t i = 0; i < piece.bytes / sizeof(float); ++i)
        storeElement(type, elementsAt<char>(piece.to), i,
                     elementsAt<float>(piece.from)[i]);
  }
}

} // namespace mgpu::backend::cpu
