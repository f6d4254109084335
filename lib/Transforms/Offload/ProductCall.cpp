// Gives the runtime a product as views of its memrefs, with a dimension for
// each part.

#include "Transforms/CallBuilder.h"
#include "Transforms/Offload/Product.h"
#include "Transforms/Offload/Steps.h"
#include "Transforms/Rewrites.h"
#include "mgpu/Dense.h"

#include <mlir/Dialect/Arith/Utils/Utils.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/Matchers.h>

using namespace mlir;

namespace mgpu::transforms::offload {
namespace {

enum Operand { First, Second, Result, OperandCount };

/// The nearest operation before this one that touches memory.
linalg::LinalgOp workBefore(Operation *op) {
  do
    op = op->getPrevNode();
  while (op && isBystander(op));
  return dyn_cast_if_present<linalg::LinalgOp>(op);
}

int32_t codeOf(Value memref) {
  Type type = getElementTypeOrSelf(memref);
  return type.isF16()    ? MGPU_TYPE_F16
         : type.isBF16() ? MGPU_TYPE_BF16
         : type.isF32()  ? MGPU_TYPE_F32
                         : MGPU_TYPE_F64;
}

class ProductCall {
public:
  explicit ProductCall(const Product &product)
      : op(product.op), windows(product.windows), parts(product.loops),
        sizes(op.getStaticLoopRanges()), memrefs(op->getOperands()) {}

  bool plan() {
    for (Value memref : memrefs)
      if (!cast<MemRefType>(memref.getType()).isStrided())
        return false;
    return windows.empty() ? planMatMul() : planConvolution();
  }

  void takeOverPadding(DenseSet<Operation *> &erased) {
    linalg::LinalgOp pad = workBefore(op);
    auto widths =
        pad ? pad->getAttrOfType<DenseI64ArrayAttr>(paddingMark) : nullptr;
    if (!widths || windows.empty() || pad.getDpsInits()[0] != memrefs[First] ||
        !llvm::hasNItems(memrefs[First].getUses(), 2))
      return;
    SmallVector<memref::LoadOp> loads;
    pad.walk([&](memref::LoadOp load) { loads.push_back(load); });
    SmallVector<int64_t> others(widths.asArrayRef());
    for (const Product::Window &window : windows)
      others[window.dimension] = 0;
    if (loads.size() != 1 ||
        llvm::any_of(others, [](int64_t width) { return width != 0; }) ||
        loads[0].getMemRefType().getRank() != widths.size() || !fitsExactly() ||
        mayAlias(loads[0].getMemRef(), memrefs[Result]))
      return;
    Value padded = std::exchange(memrefs[First], loads[0].getMemRef());
    if (!planConvolution()) {
      memrefs[First] = padded;
      planConvolution();
      return;
    }
    for (auto [padding, window] : llvm::zip(paddings, windows))
      padding = widths[window.dimension];
    erased.insert(pad);
    pad.erase();
  }

  void takeOverFill(DenseSet<Operation *> &erased) {
    linalg::LinalgOp before = workBefore(op);
    // Any other padding comes between the two.
    if (before && before->hasAttr(paddingMark) &&
        before.getDpsInits()[0] != memrefs[Result] &&
        !findAmongMemRefs(before, [&](Value used) {
          return mayAlias(used, memrefs[Result]) ? used : nullptr;
        }))
      before = workBefore(before);
    auto fill = dyn_cast_if_present<linalg::FillOp>(before.getOperation());
    if (!fill || fill.output() != memrefs[Result] ||
        !matchPattern(fill.value(), m_PosZeroFloat()) ||
        !op.getIndexingMapsArray()[Result].isProjectedPermutation())
      return;
    accumulates = false;
    erased.insert(fill);
    fill.erase();
  }

  void build(bool mayUseTf32) {
    Builder around(op);
    // A buffer is freed after the operation that last names it.
    auto scope = scf::ExecuteRegionOp::create(around, TypeRange());
    around.createBlock(&scope.getRegion());
    around.setInsertionPoint(scf::YieldOp::create(around));
    for (Range range : op.createLoopRanges(around, op.getLoc()))
      trips.push_back(
          getValueOrCreateConstantIndexOp(around, op.getLoc(), range.size));
    SmallVector<Value> at;
    for (unsigned loop : outer) {
      auto trip = scf::ForOp::create(around, around.index(0), trips[loop],
                                     around.index(1));
      around.setInsertionPointToStart(trip.getBody());
      at.push_back(trip.getInductionVar());
    }
    op->moveBefore(&*around.getInsertionPoint());
    giveStackBack(op);
    CallBuilder builder(op);
    for (Operand operand : {Result, First, Second})
      addView(builder, operand, at);
    if (windows.empty())
      builder.arguments.push_back(builder.word(codeOf(memrefs[Result])));
    else
      addWindows(builder);
    builder.arguments.push_back(builder.word(codeOf(memrefs[First])));
    builder.arguments.push_back(
        builder.word((accumulates ? MGPU_DENSE_ACCUMULATE : 0) |
                     (mayUseTf32 ? MGPU_DENSE_TF32 : 0)));
    Value stream = builder.make<gpu::WaitOp>(
        builder.getType<gpu::AsyncTokenType>(), ValueRange());
    gpu::WaitOp::create(builder, Type(),
                        builder.callOn(stream, windows.empty()
                                                   ? "mgpuDenseMatMul"
                                                   : "mgpuDenseConv2D"));
    op.erase();
  }

private:
  /// In elements. None if it is not known yet.
  std::optional<int64_t> strideOf(Operand operand, unsigned loop) {
    int64_t sum = 0;
    const AffineMap map = op.getIndexingMapsArray()[operand];
    for (auto [index, stride] : llvm::zip(
             map.getResults(), cast<MemRefType>(memrefs[operand].getType())
                                   .getStridesAndOffset()
                                   .first)) {
      if (index.isFunctionOfDim(loop) && ShapedType::isDynamic(stride))
        return std::nullopt;
      sum += index.isFunctionOfDim(loop) ? stride : 0;
    }
    return sum;
  }

  /// True if the two loops move through the operand as one would.
  bool continues(Operand operand, unsigned outside, unsigned inside) {
    std::optional<int64_t> far = strideOf(operand, outside),
                           near = strideOf(operand, inside);
    return far && near && ShapedType::isStatic(sizes[inside]) &&
           *far == *near * sizes[inside];
  }

  /// Keeps the loops of each part that move as one. One more can be the batch,
  /// and the host runs the others.
  bool planMatMul() {
    for (auto [part, loops] : llvm::enumerate(parts)) {
      while (loops.size() > 1 &&
             !llvm::all_of(llvm::seq(loops.size() - 1),
                           [&, &all = loops](size_t i) {
                             return continues(First, all[i], all[i + 1]) &&
                                    continues(Second, all[i], all[i + 1]) &&
                                    continues(Result, all[i], all[i + 1]);
                           })) {
        if (part == Product::Summed)
          return false;
        auto *shortest = llvm::min_element(loops, [&](unsigned a, unsigned b) {
          return uint64_t(sizes[a]) < uint64_t(sizes[b]);
        });
        (parts[Product::Batch].empty() ? parts[Product::Batch] : outer)
            .push_back(*shortest);
        loops.erase(shortest);
      }
    }
    const auto &[batch, rows, columns, summed] = parts;
    views = {{{batch, rows, summed},
              {batch, summed, columns},
              {batch, rows, columns}}};
    return true;
  }

  bool planConvolution() {
    if (llvm::any_of(parts,
                     [](const Loops &loops) { return loops.size() > 1; }) ||
        codeOf(memrefs[First]) != codeOf(memrefs[Result]))
      return false;
    const auto &[groups, images, filters, channels] = parts;
    auto inGroups = [&, &all = groups](const Loops &loops) {
      Loops both = all;
      both.append(loops);
      return both;
    };
    views = {{{images, inGroups(channels)},
              {inGroups(filters), channels},
              {images, inGroups(filters)}}};
    for (Operand operand : {First, Second, Result}) {
      for (const Loops &loops : views[operand])
        if (loops.size() == 2 && !continues(operand, loops[0], loops[1]))
          return false;
      if (windows.size() == 1)
        views[operand].emplace_back();
    }
    for (const Product::Window &window : windows) {
      views[Second].push_back({window.tap});
      views[Result].push_back({window.position});
    }
    return true;
  }

  /// True if the result has each position at which the filter fits. For sizes
  /// that are not known yet, linalg promises only that it has no more.
  bool fitsExactly() {
    ArrayRef<int64_t> shape =
        cast<MemRefType>(memrefs[First].getType()).getShape();
    return llvm::all_of(windows, [&](const Product::Window &window) {
      const auto [dimension, position, tap, stride, dilation] = window;
      return ShapedType::isStaticShape(
                 {shape[dimension], sizes[position], sizes[tap]}) &&
             (shape[dimension] - (sizes[tap] - 1) * dilation - 1) / stride +
                     1 ==
                 sizes[position];
    });
  }

  void addView(CallBuilder &builder, Operand operand, ValueRange at) {
    auto given =
        memref::ExtractStridedMetadataOp::create(builder, memrefs[operand]);
    const AffineMap map = op.getIndexingMapsArray()[operand];
    auto add = [&](Value a, Value b) {
      return builder.createOrFold<arith::AddIOp>(a, b);
    };
    auto times = [&](Value a, Value b) {
      return builder.createOrFold<arith::MulIOp>(a, b);
    };
    auto stepOf = [&](unsigned loop) {
      Value step = builder.index(0);
      for (auto [index, stride] :
           llvm::zip(map.getResults(), given.getStrides()))
        step = index.isFunctionOfDim(loop) ? add(step, stride) : step;
      return step;
    };
    Value offset = given.getOffset();
    for (auto [loop, index] : llvm::zip(outer, at))
      offset = add(offset, times(index, stepOf(loop)));
    SmallVector<Value> lengths, steps;
    for (const Loops &loops : views[operand]) {
      lengths.push_back(builder.index(1));
      for (unsigned loop : loops)
        lengths.back() = times(lengths.back(), trips[loop]);
      steps.push_back(loops.empty() ? builder.index(0) : stepOf(loops.back()));
    }
    for (auto [window, padding] :
         llvm::zip(ArrayRef(windows).take_front(operand == First ? 2 : 0),
                   paddings)) {
      // Without the part that the filter never reaches, unless a stride skips
      // it.
      Value reach =
          add(times(trips[window.position], builder.index(window.stride)),
              times(add(trips[window.tap], builder.index(-1)),
                    builder.index(window.dilation)));
      Value length = given.getSizes()[window.dimension];
      lengths.push_back(
          padding != 0 ? length : builder.make<arith::MinSIOp>(length, reach));
      steps.push_back(given.getStrides()[window.dimension]);
    }
    builder.addView(memrefs[operand], offset, lengths, steps);
  }

  void addWindows(CallBuilder &builder) {
    std::array<int64_t, 6> numbers{1, 1, 1, 1, 0, 0};
    for (size_t i = 0, axis = 2 - windows.size(); i < windows.size();
         ++i, ++axis) {
      numbers[axis] = windows[i].stride;
      numbers[2 + axis] = windows[i].dilation;
      numbers[4 + axis] = paddings[i];
    }
    for (int64_t number : numbers)
      builder.arguments.push_back(
          builder.integer(number, builder.getI64Type()));
  }

  linalg::LinalgOp op;
  const SmallVector<Product::Window, 2> windows;
  std::array<Loops, Product::PartCount> parts;
  const SmallVector<int64_t> sizes;
  SmallVector<Value> memrefs, trips;
  /// For each operand, the loops of each dimension that the runtime sees. The
  /// first source's windows come after those.
  std::array<SmallVector<Loops, 4>, OperandCount> views;
  Loops outer;
  std::array<int64_t, 2> paddings{};
  bool accumulates = true;
};

} // namespace

bool replaceWithCall(const Product &product, bool mayUseTf32,
                     DenseSet<Operation *> &erased) {
  ProductCall call(product);
  if (!call.plan())
    return false;
  call.takeOverPadding(erased);
  call.takeOverFill(erased);
  call.build(mayUseTf32);
  return true;
}

} // namespace mgpu::transforms::offload
