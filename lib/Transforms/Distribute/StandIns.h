// Calls of the runtime's communication that still take memrefs, and no stream.
// mgpu-distribute makes them, the passes after it can see what they use, and
// mgpu-legalize turns them into the real calls.

#ifndef MGPU_TRANSFORMS_DISTRIBUTE_STANDINS_H
#define MGPU_TRANSFORMS_DISTRIBUTE_STANDINS_H

#include "Transforms/Builder.h"

namespace mgpu::transforms::distribute {

bool isStandIn(mlir::Operation *op);
void replaceStandIn(mlir::Operation *op);

class StandInBuilder : public Builder {
public:
  using Builder::Builder;

  /// For a function that takes a stream last. It gets a new one, and a wait.
  /// A memref with an axis is cut along that into a piece for each rank of the
  /// communicator, which is the last argument. A negative axis is none.
  mlir::Value onStream(llvm::StringRef name, mlir::ValueRange arguments,
                       mlir::Type result = {},
                       llvm::ArrayRef<int64_t> axes = {});
  /// For any other.
  mlir::Value onHost(llvm::StringRef name, mlir::ValueRange arguments,
                     mlir::Type result = {});

  /// Keeps a tensor's buffer, which is freed after its last use, until here. It
  /// follows the wait or the group's end that finishes with a memref.
  void hold(mlir::Value memref);

  mlir::Value world() { return onHost("mgpuCommWorld", {}, getI64Type()); }
  /// An index, as the i32 that the runtime takes for a rank.
  mlir::Value narrow(mlir::Value index) {
    return make<mlir::arith::IndexCastOp>(getI32Type(), index);
  }
  /// The MgpuElementType that moves a memref's or a tensor's elements.
  mlir::Value typeOf(mlir::Value shaped);

private:
  mlir::Value standIn(llvm::StringRef name, mlir::ValueRange arguments,
                      mlir::Type result, mlir::Attribute axes);
};

bool canMove(mlir::Type shaped);
/// These fail, having said why, unless the runtime can move those elements, and
/// unless it can reduce them so. The second makes a minimum or a maximum of
/// unsigned numbers one of its own.
mlir::LogicalResult checkElements(mlir::Operation *op, mlir::Type shaped);
mlir::LogicalResult checkReduction(mlir::Operation *op, mlir::Type shaped,
                                   int32_t &reduction);

} // namespace mgpu::transforms::distribute

#endif
