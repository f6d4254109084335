// An access that is no single one of LLVM's goes element by element: one of
// several dimensions, with a stride, or of elements that a vector packs.

#include "Transforms/Builder.h"
#include "Transforms/Rewrites.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/Utils/IndexingUtils.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>

using namespace mlir;
using namespace mlir::vector;

namespace mgpu::transforms {
namespace {

struct Access {
  Value base;
  ValueRange start;
  VectorType type;
  /// What it stores, or gives where the mask is not set.
  Value values, mask;
  /// Of a gather or a scatter.
  Value offsets;
};

std::optional<Access> accessOf(Operation *op) {
  return TypeSwitch<Operation *, std::optional<Access>>(op)
      .Case([](LoadOp op) {
        return Access{op.getBase(), op.getIndices(), op.getVectorType()};
      })
      .Case([](StoreOp op) {
        return Access{op.getBase(), op.getIndices(), op.getVectorType(),
                      op.getValueToStore()};
      })
      .Case<MaskedLoadOp, ExpandLoadOp>([](auto op) {
        return Access{op.getBase(), op.getIndices(), op.getVectorType(),
                      op.getPassThru(), op.getMask()};
      })
      .Case<MaskedStoreOp, CompressStoreOp>([](auto op) {
        return Access{op.getBase(), op.getIndices(), op.getVectorType(),
                      op.getValueToStore(), op.getMask()};
      })
      .Case([](GatherOp op) {
        return Access{op.getBase(),     op.getOffsets(), op.getVectorType(),
                      op.getPassThru(), op.getMask(),    op.getIndices()};
      })
      .Case([](ScatterOp op) {
        return Access{op.getBase(),         op.getOffsets(), op.getVectorType(),
                      op.getValueToStore(), op.getMask(),    op.getIndices()};
      })
      .Default(std::nullopt);
}

bool needsScalars(const Access &access, bool isConsecutive) {
  auto memory = dyn_cast<MemRefType>(access.base.getType());
  return memory && !access.type.isScalable() &&
         memory.getElementType() == access.type.getElementType() &&
         (!isConsecutive || access.type.getRank() <= memory.getRank()) &&
         (access.type.getRank() > 1 || !memory.isLastDimUnitStride() ||
          isPackedInVectors(memory.getElementType()));
}

} // namespace

bool isPackedInVectors(Type element) {
  return element.isIntOrFloat() &&
         (element.getIntOrFloatBitWidth() < 8 ||
          !llvm::isPowerOf2_32(element.getIntOrFloatBitWidth()));
}

LogicalResult accessThroughCast(TypeCastOp op) {
  auto type = dyn_cast<VectorType>(op.getType().getElementType());
  if (!type || isa<VectorType>(op.getMemRefType().getElementType()) ||
      type.getRank() != op.getMemRefType().getRank())
    return success();
  for (Operation *user : llvm::to_vector(op->getUsers())) {
    if (!isa<memref::LoadOp, memref::StoreOp>(user))
      continue;
    Builder builder(user);
    SmallVector<Value> start(type.getRank(), builder.index(0));
    if (auto store = dyn_cast<memref::StoreOp>(user)) {
      StoreOp::create(builder, store.getValue(), op.getMemref(), start);
      user->erase();
    } else {
      builder.replaceWith(builder.make<LoadOp>(type, op.getMemref(), start));
    }
  }
  if (op->use_empty() ||
      (!isPackedInVectors(type.getElementType()) &&
       (type.getRank() < 2 || llvm::isPowerOf2_64(type.getShape().back()))))
    return success();
  return op.emitOpError(
      "gives a vector that LLVM pads or packs, unlike the memref; use its "
      "result only in memref.load and memref.store");
}

void scalarizeStridedAccess(Operation *op) {
  std::optional<Access> access = accessOf(op);
  if (auto type =
          access ? dyn_cast<MemRefType>(access->base.getType()) : nullptr;
      type && !type.isLastDimUnitStride())
    scalarizeAccess(op);
}

void scalarizeAccess(Operation *op) {
  const bool isCompact = isa<ExpandLoadOp, CompressStoreOp>(op);
  std::optional<Access> access = accessOf(op);
  if (!access || isa<MaskOp>(op->getParentOp()) ||
      !needsScalars(*access, !isCompact && !access->offsets))
    return;
  Builder builder(op);
  auto elementsOf = [&](Value vector) {
    return vector ? builder.elementsOf(vector) : SmallVector<Value>();
  };
  SmallVector<Value> values = elementsOf(access->values),
                     mask = elementsOf(access->mask),
                     offsets = elementsOf(access->offsets), loaded;
  SmallVector<int64_t> strides = computeStrides(access->type.getShape());
  Value taken = builder.index(0);
  for (int64_t i = 0; i < access->type.getNumElements(); ++i) {
    SmallVector<Value> steps;
    if (isCompact) {
      steps = {taken};
      taken = builder.make<arith::AddIOp>(
          taken, builder.make<arith::IndexCastUIOp>(taken.getType(), mask[i]));
    } else if (access->offsets) {
      steps = {builder.bitcast(offsets[i], taken.getType())};
    } else {
      for (int64_t step : delinearize(i, strides))
        steps.push_back(builder.index(step));
    }
    SmallVector<Value> at(access->start);
    for (auto [index, step] :
         llvm::zip(llvm::reverse(at), llvm::reverse(steps)))
      index = builder.make<arith::AddIOp>(index, step);

    OpBuilder::InsertionGuard guard(builder);
    scf::IfOp branch;
    if (access->mask) {
      SmallVector<Type> types(op->getNumResults(), values[i].getType());
      branch = scf::IfOp::create(builder, types, mask[i], !types.empty());
      builder.setInsertionPointToStart(branch.thenBlock());
    }
    if (op->getNumResults() == 0) {
      memref::StoreOp::create(builder, values[i], access->base, at);
      continue;
    }
    Value element = builder.make<memref::LoadOp>(access->base, at);
    if (branch) {
      scf::YieldOp::create(builder, element);
      builder.setInsertionPointToStart(branch.elseBlock());
      scf::YieldOp::create(builder, values[i]);
    }
    loaded.push_back(branch ? branch.getResult(0) : element);
  }
  if (loaded.empty())
    return op->erase();
  // By rows, which is how LLVM holds a vector of several dimensions.
  Value result = builder.make<arith::ConstantOp>(
      cast<TypedAttr>(builder.getZeroAttr(access->type)));
  for (auto [i, element] : llvm::enumerate(loaded))
    result = builder.make<InsertOp>(element, result,
                                    delinearize(int64_t(i), strides));
  builder.replaceWith(result);
}

} // namespace mgpu::transforms
