// Runs MLIR's passes from TOSA and arithmetic to linalg, and keeps from each
// what it would get wrong.

#include "Transforms/Offload/Steps.h"
#include "Transforms/Rewrites.h"

#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/Dialect/Tosa/IR/TosaOps.h>
#include <mlir/IR/Matchers.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Pass/PassRegistry.h>

using namespace mlir;

namespace mgpu::transforms::offload {
namespace {

constexpr const char *tosaDecomposition =
    "tosa-optional-decompositions,canonicalize";
constexpr const char *tosaShapes =
    "tosa-infer-shapes,tosa-make-broadcastable,tosa-to-scf,"
    "tosa-to-linalg-named,canonicalize,tosa-make-broadcastable";
constexpr const char *tosaConversion =
    "tosa-to-linalg,tosa-to-arith{include-apply-rescale=true},tosa-to-tensor";
constexpr const char *elementwisePass = "convert-elementwise-to-linalg";

/// The cast lasts until the next canonicalization.
void hideBehindCast(OpOperand &operand) {
  OpBuilder builder(operand.getOwner());
  operand.set(tensor::CastOp::create(builder, operand.getOwner()->getLoc(),
                                     operand.get().getType(), operand.get()));
}

bool isTosa(Operation *op) {
  return op && isa_and_present<tosa::TosaDialect>(op->getDialect());
}

/// tosa-infer-shapes would refine its operands, and leave its results behind.
void keepOperandTypes(Operation *op) {
  for (OpOperand &operand : op->getOpOperands())
    if (auto type = dyn_cast<TensorType>(operand.get().getType());
        type && !type.hasStaticShape() && !isTosa(op) &&
        isTosa(operand.get().getDefiningOp()))
      hideBehindCast(operand);
}

bool isVariable(Value value) { return !matchPattern(value, m_Constant()); }

/// Of those that are no constants, MLIR takes a rescale's signless one for
/// signed, and fails on others with no reason.
bool hasBadZeroPoint(Operation *op) {
  using namespace tosa;
  SmallVector<Value> points;
  if (isa<AvgPool2dOp, Conv2DOp, Conv3DOp, DepthwiseConv2DOp, MatMulOp,
          TransposeConv2DOp>(op))
    points = op->getOperands().take_back(2);
  auto rescale = dyn_cast<RescaleOp>(op);
  if (rescale)
    for (auto [point, isUnsigned] :
         {std::pair(rescale.getInputZp(), rescale.getInputUnsigned()),
          std::pair(rescale.getOutputZp(), rescale.getOutputUnsigned())})
      if (isUnsigned && getElementTypeOrSelf(point).isSignlessInteger())
        points.push_back(point);
  return llvm::any_of(points, isVariable) &&
         failed(op->emitOpError("needs constants for its ")
                << (rescale ? "unsigned " : "") << "zero points");
}

/// If only one of a rescale's multiplier and shift is a constant, MLIR loses
/// its values. For a negation's zero points, it crashes.
void hideLoneConstant(Operation *op) {
  if (!isa<tosa::RescaleOp, tosa::NegateOp>(op))
    return;
  const bool isFirstVariable = isVariable(op->getOperand(1));
  if (isFirstVariable != isVariable(op->getOperand(2)))
    hideBehindCast(op->getOpOperand(isFirstVariable ? 2 : 1));
}

LogicalResult lowerTosa(func::FuncOp function, RunPasses run) {
  if (failed(run(tosaDecomposition, function)) ||
      holds(function, hasBadZeroPoint))
    return failure();
  function.walk(keepOperandTypes);
  if (failed(run(tosaShapes, function)))
    return failure();
  function.walk(hideLoneConstant);
  return run(tosaConversion, function);
}

void assertTensorsFit(Operation *op) {
  if (hasTensors(op))
    assertSizesFit(op);
}

} // namespace

void addDialectsOfLowerToLinalg(DialectRegistry &registry) {
  OpPassManager passes;
  for (const char *text :
       {tosaDecomposition, tosaShapes, tosaConversion, elementwisePass})
    std::ignore = parsePassPipeline(text, passes);
  passes.getDependentDialects(registry);
}

LogicalResult lowerToLinalg(func::FuncOp function, RunPasses run) {
  // MLIR drops one that keeps the shape, even if it shifts the elements.
  function.walk([](tensor::PadOp pad) { pad.setNofold(!pad.hasZeroLowPad()); });
  function.walk(scalarizeStridedAccess);
  // Canonicalization erases a wait for the whole device.
  function.walk([](gpu::WaitOp wait) {
    if (needsRuntimeCall(wait))
      replaceWithRuntimeCall(wait);
  });
  if (holds(function, isTosa) && failed(lowerTosa(function, run)))
    return failure();
  return run(elementwisePass, function);
}

LogicalResult canonicalize(func::FuncOp function, RunPasses run) {
  // Canonicalization would take the sizes for equal.
  function.walk(assertTensorsFit);
  return run("canonicalize,cse", function);
}

LogicalResult prepareForSparsifier(ModuleOp program, RunPasses run) {
  for (auto function : program.getOps<func::FuncOp>()) {
    if (!function.isExternal() && failed(lowerToLinalg(function, run)))
      return failure();
    function.walk(assertTensorsFit);
  }
  return success();
}

} // namespace mgpu::transforms::offload
