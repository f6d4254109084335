// The C header of a library's public functions.

#ifndef MGPU_COMPILER_HEADER_H
#define MGPU_COMPILER_HEADER_H

#include <mlir/IR/BuiltinOps.h>
#include <mlir/Interfaces/FunctionInterfaces.h>

namespace mgpu::compiler {

/// The first line of each.
constexpr llvm::StringLiteral headerMark =
    "/* Written by mgpu-run --shared. */\n";

/// Also of a function in the llvm dialect.
mlir::FunctionType signatureOf(mlir::FunctionOpInterface function);

class Header {
public:
  /// Notes the signatures as the source has them, and asks for C wrappers.
  explicit Header(mlir::ModuleOp program);

  std::vector<std::string> symbols() const;
  /// Of the functions that the lowered program still has.
  std::string text(mlir::ModuleOp lowered) const;

private:
  struct Function {
    std::string name;
    mlir::FunctionType type;
    /// If not, it was in the llvm dialect already.
    bool hasWrapper;
  };

  std::vector<Function> functions;
};

} // namespace mgpu::compiler

#endif
