// Builds a call of the runtime on memrefs, before an operation.

#ifndef MGPU_TRANSFORMS_CALLBUILDER_H
#define MGPU_TRANSFORMS_CALLBUILDER_H

#include "Transforms/Builder.h"

namespace mgpu::transforms {

class CallBuilder : public Builder {
public:
  using Builder::Builder;

  /// As the stock lowering measures it.
  mlir::Value sizeOf(mlir::Type element);

  /// Adds a memref's rank, and the address of its descriptor.
  void addMemRef(mlir::Value memref);
  /// The same for another view of its memory.
  void addView(mlir::Value memref, mlir::Value offset, mlir::ValueRange sizes,
               mlir::ValueRange strides);
  void addOnStack(mlir::Value value);

  /// Takes a stream last, and gives it back.
  mlir::Value callOn(mlir::Value token, const std::string &name);

  llvm::SmallVector<mlir::Value> arguments;
};

} // namespace mgpu::transforms

#endif
