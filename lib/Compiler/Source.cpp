#include "Compiler/Source.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>
#include <mlir/Bytecode/BytecodeReader.h>

#include <stdexcept>

namespace mgpu::compiler {

static std::string withPlainLineEnds(llvm::StringRef text) {
  std::string plain;
  for (llvm::StringRef line : llvm::split(text, "\r\n"))
    plain.append(line).push_back('\n');
  plain.pop_back();
  std::ranges::replace(plain, '\r', '\n');
  return plain;
}

std::unique_ptr<llvm::MemoryBuffer> readSource(const std::string &path) {
  std::string name = path == "-" ? "standard input" : "'" + path + "'";
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    throw std::runtime_error("cannot read " + name + ": " +
                             file.getError().message());
  if (mlir::isBytecode(**file))
    return std::move(*file);

  llvm::StringRef text = (*file)->getBuffer();
  std::string converted;
  if (llvm::ArrayRef bytes(text.begin(), text.end());
      llvm::hasUTF16ByteOrderMark(bytes)) {
    if (bytes.size() % 2 != 0 ||
        !llvm::convertUTF16ToUTF8String(bytes, converted))
      throw std::runtime_error(name + " starts as UTF-16, but is not");
    text = converted;
  }
  text.consume_front("\xEF\xBB\xBF");
  if (text.trim().empty())
    throw std::runtime_error(name + " is empty");
  // A model's weights make a copy slow.
  if (text.data() == (*file)->getBufferStart() && !text.contains('\r'))
    return std::move(*file);
  return llvm::MemoryBuffer::getMemBufferCopy(withPlainLineEnds(text),
                                              (*file)->getBufferIdentifier());
}

} // namespace mgpu::compiler
