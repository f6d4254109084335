// Running other programs on temporary files. Thread safe.

#ifndef MGPU_COMPILER_TOOLS_H
#define MGPU_COMPILER_TOOLS_H

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallString.h>

#include <optional>

namespace mgpu::compiler {

class TemporaryFile {
public:
  explicit TemporaryFile(llvm::StringRef suffix, llvm::StringRef contents = "");
  TemporaryFile(const TemporaryFile &) = delete;
  ~TemporaryFile();

  std::string path() const { return std::string(name); }
  std::string read() const;

private:
  llvm::SmallString<128> name;
};

/// The command starts with a path. If it fails, gives what it printed.
std::optional<std::string> runTool(llvm::ArrayRef<std::string> command);

} // namespace mgpu::compiler

#endif
