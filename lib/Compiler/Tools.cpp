#include "Compiler/Tools.h"

#include "Support/LlvmErrors.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>

#include <unistd.h>

namespace mgpu::compiler {

TemporaryFile::TemporaryFile(llvm::StringRef suffix, llvm::StringRef contents) {
  int descriptor = -1;
  std::error_code problem =
      llvm::sys::fs::createTemporaryFile("mgpu", suffix, descriptor, name);
  if (!problem) {
    llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
    stream << contents;
    stream.close();
    problem = stream.error();
    stream.clear_error();
  }
  if (!problem)
    return;
  unlink(name.c_str());
  throw std::runtime_error("cannot write the temporary file '" + path() +
                           "': " + problem.message());
}

TemporaryFile::~TemporaryFile() { unlink(name.c_str()); }

std::string TemporaryFile::read() const {
  return take(llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(name)))
      ->getBuffer()
      .str();
}

std::optional<std::string> runTool(llvm::ArrayRef<std::string> command) {
  const TemporaryFile log("log");
  const std::string path = log.path();
  std::string problem;
  if (llvm::sys::ExecuteAndWait(
          command[0],
          llvm::SmallVector<llvm::StringRef>(command.begin(), command.end()),
          /*Env=*/std::nullopt, {std::nullopt, path, path}, /*SecondsToWait=*/0,
          /*MemoryLimit=*/0, &problem) == 0)
    return std::nullopt;
  return llvm::StringRef(log.read() + problem).trim().str();
}

} // namespace mgpu::compiler
