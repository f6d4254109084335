// A kernel's attributes let the compiler assume the sizes of its launches. It
// computes wrong values in a launch that contradicts them.

#include "Transforms/Builder.h"
#include "Transforms/Rewrites.h"

#include <llvm/ADT/TypeSwitch.h>
#include <llvm/Support/FormatVariadic.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>
#include <mlir/Interfaces/CallInterfaces.h>

using namespace mlir;

namespace mgpu::transforms {
namespace {

enum Level { OfBlock, OfGrid, OfCluster };
constexpr const char *levelNames[] = {"block", "grid", "cluster"};

struct Promise {
  Operation *maker;
  Level level;
  unsigned axis;
  int64_t size;
  /// Else the size is exact.
  bool isUpperBound;
};

/// Code outside the entry block may not run in every launch.
void collectPromises(FunctionOpInterface function,
                     SymbolTableCollection &symbols,
                     llvm::SmallPtrSetImpl<Operation *> &seen,
                     SmallVectorImpl<Promise> &promises) {
  if (!function || function.isExternal() || !seen.insert(function).second)
    return;
  for (Level level : {OfBlock, OfGrid, OfCluster})
    for (const char *prefix : {"", "gpu."})
      if (auto sizes = function->getAttrOfType<DenseI32ArrayAttr>(
              llvm::formatv("{0}known_{1}_size", prefix, levelNames[level])
                  .str()))
        for (unsigned axis = 0; axis < std::min<size_t>(sizes.size(), 3);
             ++axis)
          promises.push_back({function, level, axis, sizes[axis], false});
  for (Operation &op : function.front()) {
    auto note = [&](auto bounded, Level level) {
      if (std::optional<APInt> bound = bounded.getUpperBound())
        promises.push_back({&op, level, unsigned(bounded.getDimension()),
                            bound->getSExtValue(), true});
    };
    TypeSwitch<Operation *>(&op)
        .Case<gpu::ThreadIdOp, gpu::BlockDimOp>(
            [&](auto bounded) { note(bounded, OfBlock); })
        .Case<gpu::BlockIdOp, gpu::GridDimOp>(
            [&](auto bounded) { note(bounded, OfGrid); })
        .Case([&](CallOpInterface call) {
          collectPromises(dyn_cast_if_present<FunctionOpInterface>(
                              call.resolveCallableInTable(&symbols)),
                          symbols, seen, promises);
        });
  }
}

LogicalResult check(gpu::LaunchFuncOp launch, const Promise &promise) {
  if (promise.level == OfCluster && !launch.hasClusterSize())
    return success();
  gpu::KernelDim3 sizes =
      promise.level == OfBlock  ? launch.getBlockSizeOperandValues()
      : promise.level == OfGrid ? launch.getGridSizeOperandValues()
                                : launch.getClusterSizeOperandValues();
  Value size = std::array{sizes.x, sizes.y, sizes.z}[promise.axis];
  const char *level = levelNames[promise.level];
  std::string message = llvm::formatv(
      "the launch contradicts {0} in @{1}: its {2} size in {3} must be {4}{5}",
      promise.isUpperBound ? "an upper_bound"
                           : llvm::formatv("known_{0}_size", level).str(),
      launch.getKernelName().getValue(), level, "xyz"[promise.axis],
      promise.isUpperBound ? "at most " : "", promise.size);
  if (std::optional<int64_t> known = getConstantIntValue(size)) {
    if (*known == promise.size ||
        (promise.isUpperBound && *known < promise.size))
      return success();
    InFlightDiagnostic error = emitError(launch.getLoc(), message);
    error << ", not " << *known;
    error.attachNote(promise.maker->getLoc()) << "promised here";
    return error;
  }
  Builder builder(launch);
  using enum arith::CmpIPredicate;
  cf::AssertOp::create(builder,
                       builder.make<arith::CmpIOp>(
                           promise.isUpperBound ? sle : eq, size,
                           builder.integer(promise.size, size.getType())),
                       message);
  return success();
}

/// The lowering passes them to the runtime as they are, which takes 64 bits.
void widenSizes(gpu::LaunchFuncOp launch) {
  if (!launch.getGridSizeX().getType().isInteger(32))
    return;
  Builder builder(launch);
  for (OpOperand &size :
       launch->getOpOperands().slice(launch.getAsyncDependencies().size(),
                                     launch.hasClusterSize() ? 9 : 6))
    size.set(builder.createOrFold<arith::IndexCastOp>(builder.getIndexType(),
                                                      size.get()));
}

} // namespace

LogicalResult checkLaunchSizes(ModuleOp program) {
  SymbolTableCollection symbols;
  bool isValid = true;
  program.walk([&](gpu::LaunchFuncOp launch) {
    widenSizes(launch);
    llvm::SmallPtrSet<Operation *, 4> seen;
    SmallVector<Promise> promises;
    collectPromises(symbols.lookupNearestSymbolFrom<FunctionOpInterface>(
                        launch, launch.getKernel()),
                    symbols, seen, promises);
    isValid &= llvm::all_of(promises, [&](const Promise &promise) {
      return succeeded(check(launch, promise));
    });
  });
  return success(isValid);
}

} // namespace mgpu::transforms
