// Builds the launch of a scheduled kernel.

#include "Transforms/Offload/NestBuilder.h"
#include "Transforms/Offload/Schedule.h"
#include "Transforms/Offload/Steps.h"

#include <llvm/ADT/StringExtras.h>
#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/GPU/Utils/GPUUtils.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/UB/IR/UBOps.h>

#include <deque>

using namespace mlir;

namespace mgpu::transforms::offload {
namespace {

using arith::CmpIPredicate;

/// Leaves room for that of the reductions, within what every GPU has.
constexpr int64_t mostWorkgroupBytes = int64_t{32} * 1024;

/// Up to three words for its most telling operations, as in `matmul_erf`.
std::string describe(const Kernel &kernel) {
  llvm::SetVector<StringRef> telling, others;
  for (const Stage &stage : kernel.stages) {
    for (const Nest &nest : stage.nests) {
      auto named = dyn_cast<NameLoc>(nest.op.getLoc());
      StringRef name = named ? named.getName().getValue()
                             : nest.op->getName().stripDialect();
      if (name == "generic" || !llvm::all_of(name, [](char c) {
            return llvm::isAlnum(c) || c == '_';
          })) {
        Operation *last = nest.op.getBlock()->back().getPrevNode();
        name = !nest.reduced.empty() ? "reduce"
               : last                ? last->getName().stripDialect()
                                     : "copy";
      }
      (nest.reduced.empty() ? others : telling).insert(name);
      for (Operation &step : *nest.op.getBlock())
        if (isa_and_present<math::MathDialect>(step.getDialect()))
          telling.insert(step.getName().stripDialect());
    }
  }
  std::string name = llvm::join(
      (telling.empty() ? others : telling).getArrayRef().take_front(3), "_");
  std::ranges::replace(name, '.', '_');
  return llvm::isDigit(name[0]) ? "_" + name : name;
}

class KernelBuilder {
public:
  KernelBuilder(const Kernel &kernel, StringRef name)
      : kernel(kernel), name(name),
        builder(kernel.stages.back().nests.back().op) {
    places.rows = kernel.rows;
    for (const Stage &stage : kernel.stages) {
      std::deque<NestBuilder> &own = nests.emplace_back();
      for (const Nest &nest : stage.nests) {
        own.emplace_back(builder, nest, places);
        members[nest.op] = {&nest, &stage};
      }
    }
  }

  void build() {
    if (kernel.stages.size() != 1)
      buildRows();
    else if (kernel.parts != 1)
      buildParts();
    else
      buildPoints();
    // Or else they would be arguments, and the divisions real ones.
    for (gpu::LaunchOp launch : launches)
      std::ignore =
          sinkOperationsIntoLaunchOp(launch, llvm::IsaPred<arith::ConstantOp>);
    for (auto [op, member] : members)
      op->erase();
  }

private:
  Value compare(CmpIPredicate predicate, Value left, Value right) {
    return builder.make<arith::CmpIOp>(predicate, left, right);
  }
  Value times(Value value, int64_t factor) {
    return builder.createOrFold<arith::MulIOp>(value, builder.index(factor));
  }
  std::pair<Value, Value> divide(Value value, int64_t divisor) {
    return {
        builder.createOrFold<arith::DivUIOp>(value, builder.index(divisor)),
        builder.createOrFold<arith::RemUIOp>(value, builder.index(divisor))};
  }
  void enterIf(Value condition) {
    builder.setInsertionPointToStart(
        scf::IfOp::create(builder, condition).thenBlock());
  }

  /// Gives the indices of the block and the thread.
  std::pair<Value, Value> enterLaunch(Value blocks, const Twine &suffix = "") {
    Value one = builder.index(1);
    auto launch = launches.emplace_back(gpu::LaunchOp::create(
        builder, blocks, one, one, builder.index(kernel.blockSize), one, one));
    launch.setFunction((name + suffix).str());
    launch.setModule((name + suffix).str());
    builder.setInsertionPointToStart(&launch.getBody().front());
    builder.setInsertionPoint(gpu::TerminatorOp::create(builder));
    return {launch.getBlockIds().x, launch.getThreadIds().x};
  }

  /// Gives the points. A grid cannot be empty.
  Value skipIfEmpty(NestBuilder &nest) {
    Value points = nest.countOf(nest.nest.parallel);
    if (nest.nest.points.value_or(0) == 0 || nest.nest.steps.value_or(0) == 0)
      enterIf(compare(CmpIPredicate::ne,
                      builder.createOrFold<arith::MulIOp>(
                          points, nest.countOf(nest.nest.reduced)),
                      builder.index(0)));
    return points;
  }

  void buildPoints() {
    const Stage &stage = kernel.stages[0];
    Value points = skipIfEmpty(nests[0][0]);
    auto [block, thread] = enterLaunch(builder.createOrFold<arith::CeilDivUIOp>(
        times(points, stage.lanes), builder.index(kernel.blockSize)));
    buildStage(
        0, builder.make<arith::AddIOp>(times(block, kernel.blockSize), thread),
        points);
  }

  void buildRows() {
    auto [row, thread] = enterLaunch(builder.index(kernel.rows));
    moveToWorkgroup();
    for (auto [index, stage] : llvm::enumerate(kernel.stages)) {
      if (index != 0)
        gpu::BarrierOp::create(builder);
      OpBuilder::InsertionGuard guard(builder);
      for (NestBuilder &nest : nests[index])
        nest.place(ArrayRef(nest.nest.parallel).take_front(rowLoopsOf(nest)),
                   row);
      const int64_t points = stage.nests[0].points.value_or(0) / kernel.rows;
      Value worker = thread;
      if (points * stage.lanes > kernel.blockSize) {
        auto round = scf::ForOp::create(builder, builder.index(0),
                                        builder.index(points * stage.lanes),
                                        builder.index(kernel.blockSize));
        builder.setInsertionPointToStart(round.getBody());
        worker = builder.make<arith::AddIOp>(round.getInductionVar(), thread);
      }
      buildStage(index, worker, builder.index(points));
    }
  }

  size_t rowLoopsOf(const NestBuilder &nest) const {
    return nest.nest.loopsOfRows(kernel.rows).value_or(0);
  }

  /// True if it is allocated for each launch, and only such operands use it.
  bool isOnlyFor(Value base, function_ref<bool(OpOperand &)> test) {
    auto alloc = base.getDefiningOp<gpu::AllocOp>();
    return alloc && alloc->getBlock() == members.front().first->getBlock() &&
           llvm::all_of(usesThroughViews(base), [&](OpOperand *use) {
             return launches.back()->isAncestor(use->getOwner()) ||
                    (members.contains(use->getOwner()) &&
                     baseOf(use->get()) == base && test(*use));
           });
  }

  bool staysInRegisters(Value base, const Stage &stage) {
    return isOnlyFor(base,
                     [&](OpOperand &use) {
                       return members[use.getOwner()].stage == &stage;
                     }) &&
           fitsRegister(base, stage);
  }

  static bool fitsRegister(Value base, const Stage &stage) {
    auto type = cast<BaseMemRefType>(base.getType());
    return stage.nests.size() != 1 && type.hasStaticShape() &&
           type.getNumElements() == stage.nests[0].points;
  }

  void moveToWorkgroup() {
    int64_t room = mostWorkgroupBytes;
    for (auto [op, member] : members) {
      for (Value output : member.nest->op.getDpsInits()) {
        Value base = baseOf(output);
        if (places.inWorkgroup.contains(base) ||
            staysInRegisters(base, *member.stage) ||
            !isOnlyFor(base, [&](OpOperand &use) {
              return members[use.getOwner()]
                  .nest->placeInRow(use, kernel.rows)
                  .has_value();
            }))
          continue;
        auto type = cast<MemRefType>(base.getType());
        const int64_t share = type.getNumElements() / kernel.rows;
        const auto bytes =
            int64_t(share * DataLayout().getTypeSize(type.getElementType()));
        if (bytes > room)
          continue;
        room -= bytes;
        places.inWorkgroup[base] = launches.back().addWorkgroupAttribution(
            MemRefType::get(share, type.getElementType(), AffineMap(),
                            builder.getAttr<gpu::AddressSpaceAttr>(
                                gpu::AddressSpace::Workgroup)),
            op->getLoc());
      }
    }
  }

  /// The values are poison where the condition, if any, does not hold.
  Values computeIf(Value condition, function_ref<Values()> compute) {
    if (!condition)
      return compute();
    Values computed;
    auto otherwise = [&](OpBuilder &, Location) {
      scf::YieldOp::create(builder,
                           llvm::map_to_vector(computed, [&](Value value) {
                             return builder.make<ub::PoisonOp>(value.getType());
                           }));
    };
    return scf::IfOp::create(
               builder, condition,
               [&](OpBuilder &, Location) {
                 scf::YieldOp::create(builder, computed = compute());
               },
               otherwise)
        .getResults();
  }

  /// Every lane gets the total.
  Value joinLanes(NestBuilder &nest, Value part, int64_t lanes) {
    if (lanes != kernel.blockSize) {
      Value width = builder.make<arith::IndexCastOp>(
          builder.getI32Type(),
          builder.make<gpu::SubgroupSizeOp>(/*upper_bound=*/IntegerAttr()));
      for (int64_t distance = 1; distance < lanes; distance *= 2)
        part = nest.combine(
            part, builder.make<gpu::ShuffleOp>(part, builder.word(distance),
                                               width, gpu::ShuffleMode::XOR));
      return part;
    }
    auto total = gpu::AllReduceOp::create(builder, part, /*op=*/nullptr,
                                          /*uniform=*/true);
    OpBuilder::InsertionGuard guard(builder);
    Block *body = builder.createBlock(&total.getBody(), {},
                                      {part.getType(), part.getType()},
                                      {total.getLoc(), total.getLoc()});
    gpu::YieldOp::create(
        builder, nest.combine(body->getArgument(0), body->getArgument(1)));
    return total;
  }

  /// `worker` counts the lanes of all the points.
  void buildStage(size_t index, Value worker, Value points) {
    const Stage &stage = kernel.stages[index];
    auto [point, lane] = divide(worker, stage.lanes);
    // All lanes must come to each join. Past the last, only the first goes on.
    Value isActive = compare(CmpIPredicate::ult, point, points);
    auto isShared = [&](const Nest &nest) {
      return stage.lanes != 1 && nest.combiner;
    };
    auto joinsLeft = llvm::count_if(stage.nests, isShared);
    auto leaveOthers = [&, lane = lane] {
      enterIf(builder.make<arith::AndIOp>(
          std::exchange(isActive, nullptr),
          compare(CmpIPredicate::eq, lane, builder.index(0))));
    };
    if (joinsLeft == 0)
      leaveOthers();
    // They wait until the end, when no lane will read the old values.
    llvm::MapVector<const void *, std::tuple<NestBuilder *, OpOperand *, Value>>
        stores;
    for (NestBuilder &nest : nests[index]) {
      nest.place(ArrayRef(nest.nest.parallel).drop_front(rowLoopsOf(nest)),
                 point);
      Values results = computeIf(isActive, [&, lane = lane] {
        return isShared(nest.nest) ? Values{nest.takeStepsOf(lane, stage.lanes)}
                                   : nest.takeAllSteps();
      });
      if (isShared(nest.nest)) {
        Value total = joinLanes(nest, results[0], stage.lanes);
        if (--joinsLeft == 0)
          leaveOthers();
        results = {nest.combine(
            computeIf(isActive, [&] { return nest.loadOutputs(); })[0], total)};
      }
      for (auto [output, value] :
           llvm::zip(nest.nest.op.getDpsInitsMutable(), results)) {
        Value base = baseOf(output.get());
        const bool isHeld =
            fitsRegister(base, stage) &&
            nest.nest.placeInRow(output, nest.nest.points.value_or(0));
        if (isHeld)
          places.inRegisters[base] = value;
        if (!isHeld || !staysInRegisters(base, stage))
          stores[isHeld ? base.getAsOpaquePointer() : &output] = {
              &nest, &output, value};
      }
    }
    for (auto [nest, output, value] : llvm::make_second_range(stores))
      nest->store(*output, value);
    places.inRegisters.clear();
  }

  void buildParts() {
    NestBuilder &nest = nests[0][0];
    OpOperand &output = *nest.nest.op.getDpsInitOperand(0);
    Value points = skipIfEmpty(nest);
    Value parts = builder.make<gpu::AllocOp>(
        MemRefType::get({nest.nest.points.value_or(0), kernel.parts},
                        getElementTypeOrSelf(output.get())),
        Type(), ValueRange(), ValueRange(), ValueRange());
    auto joinInBlock = [&](Value thread, Value part) {
      Value total = joinLanes(nest, part, kernel.blockSize);
      enterIf(compare(CmpIPredicate::eq, thread, builder.index(0)));
      return total;
    };
    builder.setInsertionPoint(
        gpu::DeallocOp::create(builder, Type(), ValueRange(), parts));
    {
      OpBuilder::InsertionGuard guard(builder);
      auto [block, thread] = enterLaunch(times(points, kernel.parts), "_parts");
      auto [point, part] = divide(block, kernel.parts);
      nest.place(nest.nest.parallel, point);
      Value lane =
          builder.make<arith::AddIOp>(times(part, kernel.blockSize), thread);
      Value total = joinInBlock(
          thread, nest.takeStepsOf(lane, kernel.parts * kernel.blockSize));
      memref::StoreOp::create(builder, total, parts, ValueRange{point, part});
    }
    auto [point, thread] = enterLaunch(points);
    nest.place(nest.nest.parallel, point);
    Value hasPart =
        compare(CmpIPredicate::ult, thread, builder.index(kernel.parts));
    Value part = builder.make<memref::LoadOp>(
        parts, ValueRange{point, divide(thread, kernel.parts).second});
    Value total = joinInBlock(
        thread, builder.make<arith::SelectOp>(hasPart, part, nest.neutral()));
    nest.store(output, nest.combine(nest.loadOutputs()[0], total));
  }

  struct Member {
    const Nest *nest;
    const Stage *stage;
  };

  const Kernel &kernel;
  const std::string name;
  Builder builder;
  Places places;
  /// By stage.
  std::deque<std::deque<NestBuilder>> nests;
  llvm::MapVector<Operation *, Member> members;
  SmallVector<gpu::LaunchOp> launches;
};

} // namespace

void replaceWithKernels(ArrayRef<linalg::LinalgOp> ops) {
  llvm::StringMap<int> counts;
  for (const Kernel &kernel : schedule(ops)) {
    std::string name = describe(kernel);
    KernelBuilder(kernel, name + "_" + std::to_string(counts[name]++)).build();
  }
}

} // namespace mgpu::transforms::offload
