#include "Transforms/Offload/Schedule.h"

#include <mlir/Transforms/RegionUtils.h>

#include <bit>

using namespace mlir;

namespace mgpu::transforms::offload {
namespace {

constexpr int64_t warpSize = 32, smallestBlock = 64, usualBlock = 256,
                  largestBlock = 1024;
/// With this many blocks, or threads, a GPU is busy.
constexpr int64_t manyBlocks = 1024, manyPoints = 16384;
/// With fewer rows than that, a row may take about as long as a launch saves.
constexpr int64_t mostPointsOfRow = 2048, mostStepsOfRow = 32768;
/// Each is compared with those before it.
constexpr size_t mostNests = 64;
/// What sizes that are not known yet are taken for.
constexpr int64_t guessedPoints = 4096, guessedSteps = 1 << 20;

struct Access {
  Value value;
  /// Null in the body.
  OpOperand *operand;
  bool writes;
};

SmallVector<Access> accessesOf(const Nest &nest) {
  SmallVector<Access> accesses;
  for (OpOperand &operand : nest.op->getOpOperands())
    accesses.push_back({operand.get(), &operand, nest.op.isDpsInit(&operand)});
  visitUsedValuesDefinedAbove(nest.op->getRegions(), [&](OpOperand *use) {
    accesses.push_back({use->get(), nullptr, false});
  });
  llvm::erase_if(accesses, [](const Access &access) {
    return access.value.getDefiningOp<arith::ConstantOp>();
  });
  return accesses;
}

bool fitsOneKernel(ArrayRef<Stage> stages) {
  llvm::SmallDenseSet<Value> seen;
  size_t words = 0, nests = 0;
  for (const Stage &stage : stages) {
    nests += stage.nests.size();
    for (const Nest &nest : stage.nests)
      for (const Access &access : accessesOf(nest))
        words += seen.insert(access.value).second
                     ? argumentWordsOf(access.value.getType())
                     : 0;
  }
  return words <= mostArgumentWords && nests <= mostNests;
}

/// True if no row of either touches what another row writes. With `isPoint`, a
/// row must have one element of what both touch.
bool keepToRows(const Stage &earlier, const Stage &later, int64_t rows,
                bool isPoint) {
  for (const Nest &first : earlier.nests)
    for (const Nest &second : later.nests)
      for (const Access &one : accessesOf(first))
        for (const Access &other : accessesOf(second)) {
          if (!(one.writes || other.writes) ||
              !isa<BaseMemRefType>(one.value.getType()) ||
              !isa<BaseMemRefType>(other.value.getType()) ||
              !mayAlias(one.value, other.value))
            continue;
          Value base = baseOf(one.value);
          if (base != baseOf(other.value) || !one.operand || !other.operand ||
              !first.placeInRow(*one.operand, rows) ||
              !second.placeInRow(*other.operand, rows) ||
              (isPoint &&
               cast<MemRefType>(base.getType()).getNumElements() != rows))
            return false;
        }
  return true;
}

int64_t pointsOf(const Stage &stage) {
  return stage.nests[0].points.value_or(guessedPoints);
}

/// A long reduction to a few points, which one block each would leave a GPU
/// idle for.
bool needsParts(const Nest &nest) {
  return nest.combiner &&
         nest.points.value_or(guessedPoints) <= manyBlocks / 16 &&
         nest.steps.value_or(guessedSteps) >= 64 * largestBlock;
}

bool mayFollow(const Stage &earlier, const Stage &later) {
  auto isFusible = [](const Nest &nest) {
    return nest.isPlain && nest.points.value_or(0) != 0 &&
           nest.steps.value_or(0) != 0 && !needsParts(nest);
  };
  Operation *next = earlier.nests.back().op->getNextNode();
  while (next && isBystander(next))
    next = next->getNextNode();
  return next == later.nests[0].op && isFusible(earlier.nests[0]) &&
         isFusible(later.nests[0]);
}

/// The nest with the most steps to share, or null.
const Nest *longestOf(const Stage &stage) {
  const Nest *longest = nullptr;
  for (const Nest &nest : stage.nests)
    if (nest.combiner && (!longest || nest.steps > longest->steps))
      longest = &nest;
  return longest;
}

/// Leaves each lane a few steps, whose loads overlap.
int64_t mostLanesOf(const Stage &stage) {
  const Nest *longest = longestOf(stage);
  uint64_t steps = longest ? longest->steps.value_or(guessedSteps) : 1;
  return std::clamp<int64_t>(std::bit_floor(steps / 4), 1, warpSize);
}

bool suits(const Stage &stage, int64_t rows) {
  int64_t steps = 1;
  for (const Nest &nest : stage.nests) {
    if (!nest.loopsOfRows(rows))
      return false;
    steps = std::max(steps, nest.steps.value_or(1));
  }
  const int64_t points = pointsOf(stage) / rows;
  return rows >= manyBlocks ||
         (points <= mostPointsOfRow && points * steps <= mostStepsOfRow);
}

/// The most rows with which the stages can be one kernel. All but the last can
/// with `known`.
std::optional<int64_t> findRows(ArrayRef<Stage> stages, int64_t known) {
  const Nest &first = stages[0].nests[0];
  int64_t rows = pointsOf(stages[0]);
  for (size_t count = first.parallel.size();;
       rows /= first.sizes[first.parallel[--count]]) {
    bool fits =
        llvm::all_of(stages,
                     [&](const Stage &stage) { return suits(stage, rows); }) &&
        // Or else most threads of very many blocks would be idle.
        (rows < 4 * manyBlocks || llvm::any_of(
                                      stages,
                                      [&](const Stage &stage) {
                                        return pointsOf(stage) / rows >=
                                               warpSize;
                                      }));
    for (size_t later = rows == known ? stages.size() - 1 : 1;
         later < stages.size(); ++later)
      for (const Stage &earlier : stages.take_front(later))
        fits =
            fits && keepToRows(earlier, stages[later], rows, /*isPoint=*/false);
    if (fits)
      return rows;
    if (count == 0)
      return std::nullopt;
  }
}

void shareOutPoints(Kernel &kernel) {
  Stage &stage = kernel.stages[0];
  const Nest *longest = longestOf(stage);
  const int64_t points = pointsOf(stage);
  if (!longest)
    return;
  if (needsParts(*longest))
    kernel.parts =
        std::min(usualBlock, manyBlocks / std::max<int64_t>(points, 1));
  if (points < manyBlocks &&
      longest->steps.value_or(guessedSteps) >= 8 * usualBlock)
    stage.lanes = kernel.blockSize;
  else if (points < manyBlocks ||
           (longest->readsAlongSteps && longest->reduced.size() == 1))
    stage.lanes = mostLanesOf(stage);
  else if (points < manyPoints)
    stage.lanes = std::min<int64_t>(mostLanesOf(stage), 4);
}

void shareOutRows(Kernel &kernel) {
  uint64_t wanted = 0;
  for (const Stage &stage : kernel.stages)
    wanted = std::max<uint64_t>(wanted, pointsOf(stage) / kernel.rows *
                                            mostLanesOf(stage));
  kernel.blockSize = std::clamp<int64_t>(
      std::bit_ceil(wanted), smallestBlock,
      kernel.rows >= manyBlocks / 4 ? usualBlock : largestBlock);
  for (Stage &stage : kernel.stages) {
    const Nest *longest = longestOf(stage);
    const int64_t points = pointsOf(stage) / kernel.rows;
    if (longest && points == 1 && longest->steps > 16 * warpSize)
      stage.lanes = kernel.blockSize;
    else
      stage.lanes = std::clamp<int64_t>(
          std::bit_floor(uint64_t(kernel.blockSize / points)), 1,
          mostLanesOf(stage));
  }
}

} // namespace

std::vector<Kernel> schedule(ArrayRef<linalg::LinalgOp> ops) {
  std::vector<Stage> stages;
  for (linalg::LinalgOp op : ops) {
    Stage next{{Nest(op)}};
    if (!stages.empty() && mayFollow(stages.back(), next) &&
        pointsOf(stages.back()) == pointsOf(next) &&
        fitsOneKernel({stages.back(), next}) &&
        keepToRows(stages.back(), next, pointsOf(next), /*isPoint=*/true))
      stages.back().nests.push_back(next.nests[0]);
    else
      stages.push_back(next);
  }
  std::vector<Kernel> kernels;
  for (const Stage &stage : stages) {
    if (!kernels.empty() && mayFollow(kernels.back().stages.back(), stage)) {
      Kernel &last = kernels.back();
      last.stages.push_back(stage);
      if (std::optional<int64_t> rows = fitsOneKernel(last.stages)
                                            ? findRows(last.stages, last.rows)
                                            : std::nullopt) {
        last.rows = *rows;
        continue;
      }
      last.stages.pop_back();
    }
    kernels.push_back({{stage}});
  }
  for (Kernel &kernel : kernels)
    kernel.stages.size() == 1 ? shareOutPoints(kernel) : shareOutRows(kernel);
  return kernels;
}

} // namespace mgpu::transforms::offload
