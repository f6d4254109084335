// What the rewrites build with.

#ifndef MGPU_TRANSFORMS_BUILDER_H
#define MGPU_TRANSFORMS_BUILDER_H

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Rewrite/FrozenRewritePatternSet.h>

namespace mgpu::transforms {

/// Builds before an operation, at its source location.
class Builder : public mlir::ImplicitLocOpBuilder {
public:
  explicit Builder(mlir::Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op), op(op) {}

  template <typename Op, typename... Arguments>
  mlir::Value make(Arguments &&...arguments) {
    return Op::create(*this, std::forward<Arguments>(arguments)...)
        ->getResult(0);
  }

  mlir::Value integer(int64_t value, mlir::Type type) {
    return make<mlir::arith::ConstantOp>(getIntegerAttr(type, value));
  }
  mlir::Value index(int64_t value) { return integer(value, getIndexType()); }
  mlir::Value word(uint32_t value) {
    return integer(int32_t(value), getI32Type());
  }

  /// What that step of a reduction leaves any value unchanged with.
  mlir::Value neutralOf(mlir::Operation *step);

  /// Between types that become the same one in the llvm dialect.
  mlir::Value reinterpret(mlir::Value value, mlir::Type type);
  /// Between scalars of one width.
  mlir::Value bitcast(mlir::Value value, mlir::Type type);
  /// A scalar as a signless integer.
  mlir::Value bitsOf(mlir::Value value);
  mlir::Value resize(mlir::Value bits, unsigned width, bool isSigned = false);

  /// A vector's elements in row-major order, or else the value itself.
  llvm::SmallVector<mlir::Value> elementsOf(mlir::Value value);
  mlir::Value fromElements(mlir::ValueRange elements, mlir::Type type);

  /// The address of a C string, in host code.
  mlir::Value text(const std::string &contents);

  /// Calls an llvm.func, which no pass gives a C wrapper or another signature.
  /// A null `result` stands for none.
  mlir::LLVM::CallOp call(const std::string &name, mlir::ValueRange arguments,
                          mlir::Type result = {});

  /// Erases the operation.
  void replaceWith(mlir::ValueRange values) {
    op->replaceAllUsesWith(values);
    op->erase();
  }

private:
  mlir::Operation *op;
};

/// Applies the patterns to the chosen operations, and to those that they make.
/// What stays is reported by the lowering.
void applyTo(mlir::Operation *root,
             llvm::function_ref<bool(mlir::Operation *)> isChosen,
             const mlir::FrozenRewritePatternSet &patterns);

} // namespace mgpu::transforms

#endif
