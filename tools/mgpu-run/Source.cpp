#include "Source.h"

#include <llvm/Support/ConvertUTF.h>
#include <mlir/Bytecode/BytecodeReader.h>

#include <stdexcept>

using namespace llvm;

namespace mgpu::run {

static std::string withPlainLineEnds(StringRef text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i)
    if (!text.substr(i).starts_with("\r\n"))
      plain += text[i] == '\r' ? '\n' : text[i];
  return plain;
}

std::unique_ptr<MemoryBuffer> readSource(const std::string &path) {
  std::string name = path == "-" ? "standard input" : "'" + path + "'";
  auto file = MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    throw std::runtime_error("cannot read " + name + ": " +
                             file.getError().message());
  if (mlir::isBytecode(**file))
    return std::move(*file);

  StringRef text = (*file)->getBuffer();
  std::string converted;
  if (ArrayRef bytes(text.begin(), text.end()); hasUTF16ByteOrderMark(bytes)) {
    if (bytes.size() % 2 != 0 || !convertUTF16ToUTF8String(bytes, converted))
      throw std::runtime_error(name + " starts as UTF-16, but is not");
    text = converted;
  }
  text.consume_front("\xEF\xBB\xBF");
  if (text.trim().empty())
    throw std::runtime_error(name + " is empty");
  return MemoryBuffer::getMemBufferCopy(withPlainLineEnds(text),
                                        (*file)->getBufferIdentifier());
}

} // namespace mgpu::run
