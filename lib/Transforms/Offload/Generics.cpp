// Brings the work on tensors into the one form that MLIR's fusion takes.

#include "Transforms/Builder.h"
#include "Transforms/KernelCode.h"
#include "Transforms/Offload/Steps.h"

#include <mlir/Dialect/Linalg/Transforms/Transforms.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/Tensor/Transforms/Transforms.h>
#include <mlir/IR/Matchers.h>
#include <mlir/Transforms/Inliner.h>
#include <mlir/Transforms/InliningUtils.h>

using namespace mlir;

namespace mgpu::transforms::offload {

void inlineTensorCalls(ModuleOp program) {
  SymbolTable symbols(program);
  auto calleeOf = [&](Operation *op) {
    auto call = dyn_cast<func::CallOp>(op);
    auto callee = call && hasTensors(call)
                      ? symbols.lookup<func::FuncOp>(call.getCallee())
                      : nullptr;
    return callee && callee.getBody().hasOneBlock() ? callee : nullptr;
  };
  InlinerInterface inliner(program.getContext());
  InlinerConfig config;
  llvm::SetVector<func::FuncOp> inlined;
  // Leaves first, so that a recursion ends it.
  for (bool hasChanged = true; std::exchange(hasChanged, false);)
    program.walk([&](func::CallOp call) {
      func::FuncOp callee = calleeOf(call);
      // In a loop, its stack memory would pile up.
      if (!callee ||
          holds(callee,
                [&](Operation *op) {
                  return calleeOf(op) ||
                         isa<memref::AllocaOp, LLVM::AllocaOp>(op);
                }) ||
          failed(inlineCall(inliner, config.getCloneCallback(), call, callee,
                            &callee.getBody())))
        return;
      call.erase();
      inlined.insert(callee);
      hasChanged = true;
    });
  for (func::FuncOp callee : inlined)
    if (callee.isPrivate() && callee.symbolKnownUseEmpty(program))
      callee.erase();
}

/// MLIR's fill and insertion would be two kernels, and could not be fused.
static void gatherPadded(tensor::PadOp pad) {
  Builder builder(pad);
  builder.setLoc(NameLoc::get(builder.getStringAttr("pad"), pad.getLoc()));
  ReifiedRankedShapedTypeDims sizes;
  std::ignore = reifyResultShapes(builder, pad, sizes);
  const Type type = pad.getType().getElementType();
  Value empty = builder.createOrFold<tensor::CastOp>(
      pad.getType(), builder.make<tensor::EmptyOp>(sizes[0], type));
  const int64_t rank = pad.getType().getRank();
  SmallVector<Value> lows = getValueOrCreateConstantIndexOp(
                         builder, pad.getLoc(), pad.getMixedLowPad()),
                     lengths = getValueOrCreateConstantIndexOp(
                         builder, pad.getLoc(),
                         tensor::getMixedSizes(builder, pad.getLoc(),
                                               pad.getSource()));
  auto body = [&](OpBuilder &, Location, ValueRange) {
    SmallVector<Value> outer, inner;
    Value isInside = builder.integer(1, builder.getI1Type());
    for (int64_t i = 0; i < rank; ++i) {
      outer.push_back(builder.make<linalg::IndexOp>(i));
      inner.push_back(builder.make<arith::SubIOp>(outer[i], lows[i]));
      if (pad.getStaticLow()[i] != 0 || pad.getStaticHigh()[i] != 0)
        isInside = builder.make<arith::AndIOp>(
            isInside, builder.make<arith::CmpIOp>(arith::CmpIPredicate::ult,
                                                  inner[i], lengths[i]));
    }
    auto choice =
        scf::IfOp::create(builder, type, isInside, /*withElseRegion=*/true);
    linalg::YieldOp::create(builder, choice.getResults());
    builder.setInsertionPointToStart(choice.thenBlock());
    scf::YieldOp::create(
        builder, builder.make<tensor::ExtractOp>(pad.getSource(), inner));
    builder.setInsertionPointToStart(choice.elseBlock());
    IRMapping values;
    values.map(pad.getBody()->getArguments(), outer);
    for (Operation &step : pad.getBody()->without_terminator())
      builder.clone(step, values);
    scf::YieldOp::create(
        builder, values.lookupOrDefault(pad.getBody()->back().getOperand(0)));
  };
  auto gather = linalg::GenericOp::create(
      builder, pad.getType(), ValueRange(), empty,
      builder.getMultiDimIdentityMap(rank),
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel),
      body);
  if (Value filler = pad.getConstantPaddingValue();
      filler && matchPattern(filler, m_PosZeroFloat()) &&
      pad.getStaticLow() == pad.getStaticHigh() &&
      llvm::all_of(pad.getStaticLow(), [](int64_t low) { return low >= 0; }))
    gather->setAttr(paddingMark, pad.getStaticLowAttr());
  builder.replaceWith(gather.getResults());
}

/// A fill needs no memory, and can be fused.
static void fillSplat(arith::ConstantOp constant) {
  auto splat = dyn_cast<SplatElementsAttr>(constant.getValue());
  if (!splat || !isTensor(constant.getType()) ||
      !splat.getElementType().isSignlessIntOrIndexOrFloat())
    return;
  Builder builder(constant);
  Value filled = builder.make<linalg::FillOp>(
      builder.make<arith::ConstantOp>(splat.getSplatValue<TypedAttr>()),
      builder.make<tensor::EmptyOp>(splat.getType().getShape(),
                                    splat.getElementType()));
  constant.getResult().replaceUsesWithIf(
      filled, [](OpOperand &use) { return !isHostUse(use); });
}

static LogicalResult decompose(RewriterBase &rewriter, Operation *op) {
  rewriter.setInsertionPoint(op);
  if (auto pack = dyn_cast<linalg::PackOp>(op))
    return linalg::lowerPack(rewriter, pack);
  if (auto unpack = dyn_cast<linalg::UnPackOp>(op))
    return linalg::lowerUnPack(rewriter, unpack);
  if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op)) {
    auto results = softmax.decomposeOperation(rewriter);
    if (succeeded(results))
      rewriter.replaceOp(op, results.value_or(SmallVector<Value>()));
    return results;
  }
  return success();
}

LogicalResult lowerToGenerics(func::FuncOp function) {
  IRRewriter rewriter(function);
  bool isValid = true;
  function.walk([&](Operation *op) {
    if (hasTensors(op) && failed(decompose(rewriter, op))) {
      op->emitOpError("has no kernel for these shapes");
      isValid = false;
    }
  });
  RewritePatternSet patterns(function.getContext());
  tensor::populateDecomposeTensorConcatPatterns(patterns);
  applyTo(function, llvm::IsaPred<tensor::ConcatOp>, std::move(patterns));
  function.walk(gatherPadded);
  function.walk(fillSplat);
  function.walk([&](linalg::LinalgOp op) {
    if (isa<linalg::GenericOp, linalg::FillOp>(op) ||
        !op.hasPureTensorSemantics())
      return;
    // Its kernel is named after this.
    op->setLoc(NameLoc::get(
        rewriter.getStringAttr(op->getName().stripDialect()), op.getLoc()));
    rewriter.setInsertionPoint(op);
    std::ignore = linalg::generalizeNamedOp(rewriter, op);
  });
  return success(isValid);
}

} // namespace mgpu::transforms::offload
