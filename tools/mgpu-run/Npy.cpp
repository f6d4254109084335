// xtensor parses and writes the header. Its own arrays lack some of the types,
// and do not notice a cut file.

#include "Array.h"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/MemoryBuffer.h>
#include <mlir/IR/TypeUtilities.h>

#if __has_include(<xtensor/io/xnpy.hpp>)
#include <xtensor/io/xnpy.hpp>
#else
#include <xtensor/xnpy.hpp>
#endif

using namespace mlir;

namespace mgpu::run {

constexpr char ownOrder = llvm::sys::IsLittleEndianHost ? '<' : '>';

/// The letters for it in NumPy's type strings, the usual one first.
static StringRef kindsOf(Type element) {
  if (auto complex = dyn_cast<ComplexType>(element))
    return isa<Float32Type, Float64Type>(complex.getElementType()) ? "c" : "";
  if (isa<Float16Type, Float32Type, Float64Type>(element))
    return "f";
  if (element.isInteger(1))
    return "b";
  if (!element.isIndex() &&
      !(element.isInteger() &&
        llvm::is_contained({8U, 16U, 32U, 64U},
                           element.getIntOrFloatBitWidth())))
    return "";
  return element.isUnsignedInteger() ? "u"
         : element.isSignedInteger() ? "i"
                                     : "iu";
}

/// As in `float32 of shape (8, 64)`.
template <typename Sizes>
static std::string describe(char kind, size_t bytes, const Sizes &sizes) {
  std::string shape;
  for (auto size : sizes)
    shape += (shape.empty() ? "" : ", ") +
             (ShapedType::isDynamic(size) ? "any" : std::to_string(size));
  const char *name = kind == 'f'   ? "float"
                     : kind == 'i' ? "int"
                     : kind == 'u' ? "uint"
                                   : "complex";
  return llvm::formatv("{0} of shape ({1})",
                       kind == 'b' ? "bool" : name + std::to_string(8 * bytes),
                       shape);
}

void requireNumPyType(Type type, const std::string &what) {
  if (kindsOf(getElementTypeOrSelf(type)).empty())
    throw std::runtime_error(llvm::formatv("{0} is {1}, and NumPy has no {2}",
                                           what, type,
                                           getElementTypeOrSelf(type)));
}

namespace {

struct Header {
  /// Throws if there is none.
  explicit Header(StringRef file) {
    // More than NumPy itself reads.
    constexpr size_t longest = 1 << 17;
    std::istringstream stream(file.take_front(longest).str());
    unsigned char major = 0, minor = 0;
    xt::detail::read_magic(stream, &major, &minor);
    if (major == 0 || major > 3 ||
        (major != 1 && file.substr(10, 2) != StringRef("\0\0", 2)))
      throw std::runtime_error("its version is unknown");
    std::string text = major == 1 ? xt::detail::read_header_1_0(stream)
                                  : xt::detail::read_header_2_0(stream);
    if (!stream || text.size() < 2)
      throw std::runtime_error("it ends in its header");
    try {
      xt::detail::parse_header(text, type, &isColumnMajor, shape);
    } catch (const std::runtime_error &) {
      throw std::runtime_error("its header is " +
                               StringRef(text).trim().take_front(200).str());
    }
    bytes = stream.tellg();
  }

  std::string type;
  bool isColumnMajor = false;
  std::vector<size_t> shape;
  size_t bytes;
};

} // namespace

Array readNpy(const std::string &path, Type type, const std::string &what) {
  requireNumPyType(type, what);
  auto shaped = dyn_cast<ShapedType>(type);
  Array array{
      getElementTypeOrSelf(type),
      llvm::to_vector(shaped ? shaped.getShape() : ArrayRef<int64_t>())};
  const StringRef kinds = kindsOf(array.element);
  const std::string expected =
      describe(kinds[0], array.elementBytes(), array.shape);
  auto problem = [&](const Twine &found) {
    return std::runtime_error(llvm::formatv(
        "{0} is {1}, so it needs a .npy file with {2}, but '{3}' {4}", what,
        type, expected, path, found.str()));
  };
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!file)
    throw problem("cannot be read: " + file.getError().message());
  const StringRef contents = (*file)->getBuffer();
  if (!contents.starts_with("\x93NUMPY"))
    throw problem(contents.empty() ? "is empty"
                  : contents.starts_with("PK")
                      ? "is a zip archive, as .npz and .pt files are"
                      : "is another kind of file");
  const Header header = [&] {
    try {
      return Header(contents);
    } catch (const std::exception &error) {
      throw problem(Twine("holds no array of numbers: ") + error.what());
    }
  }();
  const char kind = header.type[1];
  const size_t bytes = std::strtoull(&header.type[2], nullptr, 10);
  if (!kinds.contains(kind) || bytes != array.elementBytes() ||
      !llvm::equal(array.shape, header.shape, [](int64_t size, size_t found) {
        return found <= INT64_MAX &&
               (ShapedType::isDynamic(size) || size_t(size) == found);
      }))
    throw problem("has " + describe(kind, bytes, header.shape));
  size_t needed = bytes;
  for (size_t size : header.shape)
    needed = llvm::SaturatingMultiply(needed, size);
  const StringRef data = contents.drop_front(header.bytes);
  if (data.size() < needed)
    throw problem(llvm::formatv("is cut: it has {0} of the {1} bytes of {2}",
                                data.size(), needed,
                                describe(kind, bytes, header.shape)));
  array.shape.assign(header.shape.begin(), header.shape.end());
  array.isColumnMajor = header.isColumnMajor;
  array.bytes.assign(data.begin(), data.begin() + needed);
  if (header.type[0] != ownOrder && header.type[0] != '|')
    for (size_t at = 0, width = kind == 'c' ? bytes / 2 : bytes; at < needed;
         at += width)
      std::reverse(&array.bytes[at], &array.bytes[at] + width);
  return array;
}

void writeNpy(const Array &array, llvm::raw_ostream &stream) {
  std::ostringstream header;
  xt::detail::write_header(
      header,
      std::string{array.elementBytes() == 1 ? '|' : ownOrder,
                  kindsOf(array.element)[0]} +
          std::to_string(array.elementBytes()),
      array.isColumnMajor,
      std::vector<size_t>(array.shape.begin(), array.shape.end()));
  stream << header.str() << StringRef(array.bytes.data(), array.bytes.size());
}

} // namespace mgpu::run
