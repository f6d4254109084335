#include "Backend/Cpu/Async/TensorMap.h"

#include "Backend/Cpu/Arena.h"
#include "Backend/Cpu/Matrix/Products.h"
#include "Support/Error.h"

#include <algorithm>
#include <cstring>

namespace mgpu::backend::cpu {

namespace {

constexpr size_t pieceBytes = SharedMatrix::chunkBytes;

/// By CUDA's numbers.
constexpr Element dataTypes[] = {
    Element::U8,  Element::U16,  Element::U32, Element::S32, Element::U64,
    Element::S64, Element::F16,  Element::F32, Element::F64, Element::BF16,
    Element::F32, Element::TF32, Element::TF32};

struct Map {
  static constexpr uint64_t mark = 0x6d6170206d677075;

  uint64_t start = mark;
  Address address;
  /// The first stride is that of the elements.
  std::array<uint64_t, TiledTensor::maxRank> strideBytes;
  std::array<uint32_t, TiledTensor::maxRank> lasts;
  std::array<uint16_t, TiledTensor::maxRank> box, steps;
  uint8_t rank, dataType, swizzleBytes, fillsWithNan, interleave;
  std::array<uint8_t, 3> padding;
};

class Encoder final : public TensorMapEncoder {
  EncodedTensorMap encodeValid(const TiledTensor &tensor) override {
    const int64_t elementBytes = bytesOfElement(tensor.dataType),
                  rowBytes = tensor.box[0] * elementBytes;
    const int64_t width = int64_t{16} << tensor.swizzle;
    if (tensor.swizzle > 3 ||
        (tensor.oobFill && !isFloat(dataTypes[tensor.dataType])) ||
        rowBytes % 16 != 0 ||
        (tensor.interleave ? tensor.rank < 3
                           : tensor.swizzle && rowBytes > width))
      refuse(whatMapsNeed);
    Map map{.address = tensor.address,
            .rank = uint8_t(tensor.rank),
            .dataType = uint8_t(tensor.dataType),
            .swizzleBytes = uint8_t(width),
            .fillsWithNan = uint8_t(tensor.oobFill),
            .interleave = uint8_t(tensor.interleave)};
    for (int i = 0; i < tensor.rank; ++i) {
      map.strideBytes[i] =
          i == 0 ? (tensor.interleave ? 8 << tensor.interleave : elementBytes)
                 : tensor.strideBytes[i - 1];
      map.lasts[i] = tensor.sizes[i] - 1;
      map.box[i] = tensor.box[i];
      map.steps[i] =
          i == 0 && !tensor.interleave ? 1 : tensor.elementStrides[i];
    }
    // Of the slices of channels, a GPU moves only one.
    if (tensor.interleave)
      map.box[tensor.rank - 2] = 1;
    EncodedTensorMap encoded;
    static_assert(sizeof map <= sizeof encoded &&
                  std::has_unique_object_representations_v<Map>);
    std::memcpy(encoded.bytes.data(), &map, sizeof map);
    return encoded;
  }
};

bool canReduce(Element type, Reduction reduction) {
  const bool isHalf = type == Element::F16 || type == Element::BF16,
             isWord = !isFloat(type) && formatOf(type).bits >= 32;
  if (reduction == Reduction::Add)
    return isFloat(type) || (isWord && type != Element::S64);
  if (reduction == Reduction::Increment || reduction == Reduction::Decrement)
    return type == Element::U32;
  return isWord || (isHalf && reduction <= Reduction::Max);
}

} // namespace

std::unique_ptr<TensorMapEncoder> makeTensorMapEncoder() {
  return std::make_unique<Encoder>();
}

AsyncCopy copyOfBox(Address encoded, std::span<const int32_t> coordinates,
                    Address shared, size_t offset, bool isStore,
                    Reduction reduction) {
  Map map;
  std::memcpy(&map, elementsAt<char>(encoded), sizeof map);
  if (map.start != Map::mark)
    fail(Failure::KernelFault, "there is no tensor map at ",
         formatAddress(encoded));
  if (map.rank != coordinates.size())
    fail(Failure::KernelFault, "a tensor map of rank ", int{map.rank},
         " is given ", coordinates.size(), " coordinates");
  if (offset % 128 != 0)
    fail(Failure::KernelFault, "a tensor's box is at offset ", offset,
         " of workgroup memory, which is no multiple of 128");
  if (coordinates[0] * int64_t(map.strideBytes[0]) % pieceBytes != 0)
    fail(Failure::KernelFault, "a box's innermost coordinate is ",
         coordinates[0], ", which is no multiple of 16 bytes");
  if (isStore && std::ranges::min(coordinates) < 0)
    fail(Failure::KernelFault, "a box is stored at the coordinates (",
         join(coordinates), "), but none may be negative");
  AsyncCopy copy{.toRoot = isStore ? map.address : shared,
                 .fromRoot = isStore ? shared : map.address,
                 .reduction = reduction,
                 .type = dataTypes[map.dataType],
                 .fillsWithNan = map.fillsWithNan != 0,
                 .flushesToZero = map.dataType == 10 || map.dataType == 12};
  if (reduction != Reduction::None && !canReduce(copy.type, reduction))
    fail(Failure::KernelFault, "a tensor of ", formatOf(copy.type).name,
         " has no such reduction");
  if (isStore && copy.type == Element::TF32)
    copy.type = Element::F32;

  auto countIn = [&](size_t i) {
    return (map.box[i] + map.steps[i] - 1U) / map.steps[i];
  };
  size_t rows = 1;
  for (size_t i = 1; i < map.rank; ++i)
    rows *= countIn(i);
  const size_t unit = map.strideBytes[0], rowBytes = countIn(0) * unit;
  const size_t pitch = map.swizzleBytes == pieceBytes || map.interleave
                           ? rowBytes
                           : map.swizzleBytes;
  if (rows * pitch > clusterStride)
    fail(Failure::KernelFault, "a box of ", rows * pitch,
         " bytes does not fit in workgroup memory");
  // A GPU stores whole pieces, even past the tensor's edge.
  const uint64_t end =
      roundUp((map.lasts[0] + uint64_t{1}) * unit, isStore ? pieceBytes : 1);
  for (size_t row = 0; row < rows; ++row) {
    Address first = map.address;
    bool isInside = true;
    for (size_t i = 1, left = row; i < map.rank; left /= countIn(i++)) {
      const uint64_t at =
          int64_t{coordinates[i]} + left % countIn(i) * map.steps[i];
      isInside &= at <= map.lasts[i];
      first += at * map.strideBytes[i];
    }
    for (size_t byte = 0; byte < rowBytes; byte += pieceBytes) {
      const uint64_t at =
          (int64_t{coordinates[0]} + byte / unit * map.steps[0]) * unit +
          byte % unit;
      const auto inside =
          uint32_t(isInside && at < end ? std::min(pieceBytes, end - at) : 0);
      const Address held =
          shared - offset +
          swizzle(offset + row * pitch + byte, map.swizzleBytes);
      if (inside != 0)
        copy.pieces.push_back(
            {isStore ? first + at : held, isStore ? held : first + at, inside});
      if (inside != pieceBytes && !isStore)
        copy.pieces.push_back(
            {held + inside, /*from=*/0, uint32_t(pieceBytes - inside)});
    }
  }
  return copy;
}

} // namespace mgpu::backend::cpu
