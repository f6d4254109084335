#include "Unit/Sparse/Operand.h"

#include <gmock/gmock.h>

#include <bit>
#include <cstring>

namespace mgpu::test {

const char *nameOf(Format format) {
  constexpr const char *names[] = {"vector", "dense", "COO", "COO-AoS",
                                   "CSR",    "CSC",   "BSR", "BSR-2x3"};
  return names[format];
}

const char *nameOf(Type type) {
  constexpr const char *names[] = {
      "f32",          "f64",          "f16",         "i8",
      "complex<f32>", "complex<f64>", "complex<f16>"};
  return type == I32 ? "i32" : type == BF16 ? "bf16" : names[type];
}

HostMatrix HostMatrix::random(int64_t rows, int64_t columns,
                              const Layout &layout, unsigned percent,
                              Random &random) {
  HostMatrix matrix(rows, columns);
  auto part = [&] { return float(random() % 5) - 2; };
  int height = layout.blockHeight(), width = layout.blockWidth();
  for (int64_t i = 0; i < rows; ++i)
    for (int64_t j = 0; j < columns; ++j) {
      int64_t at = i * columns + j;
      int64_t corner = (i - i % height) * columns + j - j % width;
      matrix.isStored[at] =
          at == corner ? random() % 100 < percent : matrix.isStored[corner];
      if (matrix.isStored[at])
        matrix.values[at] = {part(), isComplex(layout.type) ? part() : 0};
    }
  return matrix;
}

HostMatrix HostMatrix::in(Mode mode) const {
  if (mode == Plain)
    return *this;
  HostMatrix result(columns, rows);
  for (int64_t i = 0; i < rows; ++i)
    for (int64_t j = 0; j < columns; ++j) {
      Number value = values[i * columns + j];
      result.values[j * rows + i] = mode == Conjugate ? conj(value) : value;
      result.isStored[j * rows + i] = isStored[i * columns + j];
    }
  return result;
}

void HostMatrix::addProduct(const HostMatrix &a, const HostMatrix &b) {
  for (int64_t i = 0; i < rows; ++i)
    for (int64_t k = 0; k < a.columns; ++k)
      if (a.isStored[i * a.columns + k])
        for (int64_t j = 0; j < columns; ++j)
          values[i * columns + j] +=
              a.values[i * a.columns + k] * b.values[k * columns + j];
}

void HostMatrix::zeroWhatIsNotStored() {
  for (size_t at = 0; at < values.size(); ++at)
    if (!isStored[at])
      values[at] = 0;
}

std::string HostMatrix::differenceFrom(const HostMatrix &expected) const {
  for (size_t at = 0; at < values.size(); ++at)
    if (values[at] != expected.values[at])
      return (testing::Message()
              << "[" << at / columns << ", " << at % columns << "] is "
              << values[at] << ", not " << expected.values[at])
          .GetString();
  return "";
}

void Array::assign(const Bytes &contents, MgpuStream stream) {
  reset();
  bytes = contents.size();
  if (bytes == 0)
    return;
  data = mgpuMemAlloc(bytes, stream, /*hostShared=*/0);
  mgpuMemcpy(data, contents.data(), bytes, stream);
}

void Array::assignGarbage(size_t size, MgpuStream stream) {
  assign(Bytes(size, 0xff), stream);
}

void Array::reset() {
  if (data)
    mgpuMemFree(std::exchange(data, nullptr), /*stream=*/nullptr);
  bytes = 0;
}

Bytes Array::read(MgpuStream stream) const {
  Bytes contents(bytes);
  if (bytes != 0)
    mgpuMemcpy(contents.data(), data, bytes, stream);
  return contents;
}

static Type partOf(Type type) {
  return isComplex(type) ? Type(type - C32) : type;
}

static size_t widthOf(Type part) {
  return part == F64 ? 8 : part == I8 ? 1 : part == F16 || part == BF16 ? 2 : 4;
}

static size_t widthOf(Index index) { return size_t{1} << index; }

/// The low bytes of each word.
static Bytes pack(const std::vector<uint64_t> &words, size_t width) {
  Bytes bytes(words.size() * width);
  for (size_t i = 0; i < words.size(); ++i)
    std::memcpy(&bytes[i * width], &words[i], width);
  return bytes;
}

static std::vector<uint64_t> unpack(const Bytes &bytes, size_t width) {
  std::vector<uint64_t> words(bytes.size() / width);
  for (size_t i = 0; i < words.size(); ++i)
    std::memcpy(&words[i], &bytes[i * width], width);
  return words;
}

/// The ratio of the exponent biases of f32 and f16.
constexpr float halfScale = 0x1p112f;

static uint64_t bitsOf(float value, Type part) {
  switch (part) {
  case F64:
    return std::bit_cast<uint64_t>(double(value));
  case F32:
    return std::bit_cast<uint32_t>(value);
  case BF16:
    return bitsOf(value, F32) >> 16;
  case F16:
    return bitsOf(std::abs(value) / halfScale, F32) >> 13 | (value < 0) << 15;
  default:
    return int64_t(value);
  }
}

static float valueOf(uint64_t bits, Type part) {
  switch (part) {
  case F64:
    return float(std::bit_cast<double>(bits));
  case F32:
    return std::bit_cast<float>(uint32_t(bits));
  case BF16:
    return valueOf(bits << 16, F32);
  case F16:
    return valueOf((bits & 0x8000) << 16 | (bits & 0x7fff) << 13, F32) *
           halfScale;
  case I8:
    return int8_t(bits);
  default:
    return float(int32_t(bits));
  }
}

Bytes encode(const std::vector<Number> &numbers, Type type) {
  std::vector<uint64_t> words;
  for (Number number : numbers) {
    words.push_back(bitsOf(number.real(), partOf(type)));
    if (isComplex(type))
      words.push_back(bitsOf(number.imag(), partOf(type)));
  }
  return pack(words, widthOf(partOf(type)));
}

std::vector<Number> decode(const Bytes &bytes, Type type) {
  std::vector<uint64_t> words = unpack(bytes, widthOf(partOf(type)));
  std::vector<Number> numbers;
  for (size_t i = 0; i < words.size(); ++i) {
    numbers.emplace_back(valueOf(words[i], partOf(type)));
    if (isComplex(type))
      numbers.back().imag(valueOf(words[++i], partOf(type)));
  }
  return numbers;
}

Operand::Operand(HostMatrix matrix, const Layout &layout, MgpuStream stream)
    : host(std::move(matrix)), layout(layout) {
  auto [format, type, positionType, indexType] = layout;
  int height = layout.blockHeight(), width = layout.blockWidth();
  int64_t rows = host.rows / height, columns = host.columns / width;
  if (format <= Dense) {
    values.assign(encode(host.values, type), stream);
    handle = format == Vector
                 ? mgpuCreateDnVec(rows, values.data, type, stream)
                 : mgpuCreateDnMat(rows, columns, values.data, type, stream);
    return;
  }

  std::vector<uint64_t> positions{0}, lines, indices, pairs;
  std::vector<Number> numbers;
  bool byColumn = format == Csc;
  for (int64_t line = 0; line < (byColumn ? columns : rows); ++line) {
    for (int64_t index = 0; index < (byColumn ? rows : columns); ++index) {
      int64_t corner = byColumn ? index * columns + line
                                : line * height * host.columns + index * width;
      if (!host.isStored[corner])
        continue;
      lines.push_back(line);
      indices.push_back(index);
      pairs.push_back(line);
      pairs.push_back(index);
      for (int i = 0; i < height * width; ++i) {
        places.push_back(corner + i / width * host.columns + i % width);
        numbers.push_back(host.values[places.back()]);
      }
    }
    positions.push_back(indices.size());
  }
  values.assign(encode(numbers, type), stream);
  outer.assign(format >= Csr
                   ? pack(positions, widthOf(positionType))
                   : pack(format == Coo ? lines : pairs, widthOf(indexType)),
               stream);
  if (format != CooAoS)
    inner.assign(pack(indices, widthOf(indexType)), stream);

  intptr_t entries = indices.size();
  if (format == Coo)
    handle = mgpuCreateCoo(rows, columns, entries, outer.data, inner.data,
                           values.data, indexType, type, stream);
  else if (format == CooAoS)
    handle = mgpuCreateCooAoS(rows, columns, entries, outer.data, values.data,
                              indexType, type, stream);
  else if (format >= Bsr)
    handle = mgpuCreateBsr(rows, columns, entries, height, width, outer.data,
                           inner.data, values.data, positionType, indexType,
                           type, stream);
  else
    handle = (byColumn ? mgpuCreateCsc : mgpuCreateCsr)(
        rows, columns, entries, outer.data, inner.data, values.data,
        positionType, indexType, type, stream);
}

void Operand::destroy() {
  if (handle)
    (layout.format == Vector  ? mgpuDestroyDnVec
     : layout.format == Dense ? mgpuDestroyDnMat
                              : mgpuDestroySpMat)(handle, nullptr);
  handle = nullptr;
}

void Operand::makeRoomForResult(MgpuStream stream) {
  int64_t rows = -1, columns = -1, entries = 0;
  mgpuSpMatGetSize(handle, &rows, &columns, &entries, stream);
  EXPECT_EQ(rows, host.rows);
  EXPECT_EQ(columns, host.columns);
  inner.assignGarbage(entries * widthOf(layout.indices), stream);
  values.assignGarbage(entries * encode({0}, layout.type).size(), stream);
  mgpuSetCsrPointers(handle, outer.data, inner.data, values.data, stream);
}

HostMatrix Operand::read(const Array &from, MgpuStream stream) const {
  HostMatrix result(host.rows, host.columns);
  std::vector<Number> numbers = decode(from.read(stream), layout.type);
  if (layout.format <= Dense) {
    result.values = numbers;
  } else if (layout.format != Csr) {
    for (size_t i = 0; i < places.size(); ++i)
      result.values[places[i]] = numbers[i];
  } else {
    auto positions = unpack(outer.read(stream), widthOf(layout.positions));
    auto indices = unpack(inner.read(stream), widthOf(layout.indices));
    if (positions.front() != 0 || positions.back() != numbers.size() ||
        !std::is_sorted(positions.begin(), positions.end())) {
      ADD_FAILURE() << "bad positions: " << testing::PrintToString(positions);
      return result;
    }
    for (int64_t row = 0; row < host.rows; ++row)
      for (uint64_t at = positions[row]; at < positions[row + 1]; ++at) {
        if (indices[at] >= uint64_t(host.columns) ||
            (at > positions[row] && indices[at] <= indices[at - 1])) {
          ADD_FAILURE() << "row " << row << " has a bad index: " << indices[at];
          return result;
        }
        result.values[row * host.columns + indices[at]] = numbers[at];
      }
  }
  return result;
}

} // namespace mgpu::test
