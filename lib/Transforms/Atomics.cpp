// LLVM has no atomic product, and compares and swaps only integers.

#include "Transforms/Builder.h"
#include "Transforms/KernelCode.h"
#include "Transforms/Rewrites.h"

#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

using namespace mlir;

namespace mgpu::transforms {

using Update = function_ref<Value(Value)>;

/// Gives the value that it replaced.
static Value updateAtomically(Builder &builder, Value memref,
                              ValueRange indices, Update update) {
  auto loop = memref::GenericAtomicRMWOp::create(builder, memref, indices);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(&loop.body().front());
  memref::AtomicYieldOp::create(builder, update(loop.getCurrentValue()));
  return loop;
}

/// The same, with the new value computed outside the atomic operation.
static Value updateByExchange(Builder &builder, Value memref,
                              ValueRange indices, Update update) {
  using enum arith::CmpIPredicate;
  Value first = builder.make<memref::LoadOp>(memref, indices);
  return builder.make<scf::WhileOp>(
      first.getType(), first,
      [&](OpBuilder &, Location, ValueRange expected) {
        Value next = update(expected[0]);
        Value found =
            updateAtomically(builder, memref, indices, [&](Value current) {
              return builder.make<arith::SelectOp>(
                  builder.make<arith::CmpIOp>(eq, current, expected[0]), next,
                  current);
            });
        scf::ConditionOp::create(
            builder, builder.make<arith::CmpIOp>(ne, found, expected[0]),
            found);
      },
      [&](OpBuilder &, Location, ValueRange found) {
        scf::YieldOp::create(builder, found);
      });
}

/// Replaces the operation with a loop on the element's bits.
static void updateBits(Operation *op, Value memref, ValueRange indices,
                       function_ref<Value(Builder &, Value)> update,
                       bool isByExchange = false) {
  Builder builder(op);
  auto type = cast<MemRefType>(memref.getType());
  Type element = type.getElementType();
  Type bits = builder.getIntegerType(element.getIntOrFloatBitWidth());
  Value old = (isByExchange ? updateByExchange : updateAtomically)(
      builder, builder.reinterpret(memref, type.clone(bits)), indices,
      [&](Value current) {
        return builder.bitsOf(
            update(builder, builder.bitcast(current, element)));
      });
  builder.replaceWith(builder.bitcast(old, element));
}

void expandAtomic(Operation *op, bool isForAmd) {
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
  // The lowering to ROCDL cannot convert the math dialect in such a body.
  const bool isByExchange =
      generic && isForAmd && holds(op, [](Operation *step) {
        return isa<math::MathDialect>(step->getDialect());
      });
  if (!generic || !(isByExchange || isa<FloatType>(generic.getType())))
    return;
  updateBits(
      op, generic.getMemref(), generic.getIndices(),
      [&](Builder &builder, Value old) {
        IRMapping values;
        values.map(generic.getCurrentValue(), old);
        Block &body = generic.body().front();
        for (Operation &step : body.without_terminator())
          builder.clone(step, values);
        return values.lookupOrDefault(body.back().getOperand(0));
      },
      isByExchange);
}

} // namespace mgpu::transforms
