// LLVM has no atomic product, and compares and swaps only integers.

#include "Transforms/Builder.h"
#include "Transforms/Rewrites.h"

#include <mlir/Dialect/MemRef/IR/MemRef.h>

using namespace mlir;

namespace mgpu::transforms {

/// Replaces the operation with a loop on the element's bits.
static void updateBits(Operation *op, Value memref, ValueRange indices,
                       function_ref<Value(Builder &, Value)> update) {
  Builder builder(op);
  auto type = cast<MemRefType>(memref.getType());
  Type element = type.getElementType();
  Type bits = builder.getIntegerType(element.getIntOrFloatBitWidth());
  auto loop = memref::GenericAtomicRMWOp::create(
      builder, builder.reinterpret(memref, type.clone(bits)), indices);
  builder.setInsertionPointToStart(&loop.body().front());
  Value next =
      update(builder, builder.bitcast(loop.getCurrentValue(), element));
  memref::AtomicYieldOp::create(builder, builder.bitsOf(next));
  builder.setInsertionPointAfter(loop);
  builder.replaceWith(builder.bitcast(loop, element));
}

void expandAtomic(Operation *op) {
  using enum arith::AtomicRMWKind;
  if (auto named = dyn_cast<memref::AtomicRMWOp>(op);
      named && (named.getKind() == mulf || named.getKind() == muli))
    return updateBits(op, named.getMemref(), named.getIndices(),
                      [&](Builder &builder, Value old) {
                        return arith::getReductionOp(named.getKind(), builder,
                                                     op->getLoc(), old,
                                                     named.getValue());
                      });
  auto generic = dyn_cast<memref::GenericAtomicRMWOp>(op);
  if (!generic || !isa<FloatType>(generic.getType()))
    return;
  updateBits(op, generic.getMemref(), generic.getIndices(),
             [&](Builder &builder, Value old) {
               IRMapping values;
               values.map(generic.getCurrentValue(), old);
               Block &body = generic.body().front();
               for (Operation &step : body.without_terminator())
                 builder.clone(step, values);
               return values.lookupOrDefault(body.back().getOperand(0));
             });
}

} // namespace mgpu::transforms
