#include "Transforms/Temporaries.h"

#include "Transforms/Builder.h"
#include "Transforms/Distribute/StandIns.h"
#include "Transforms/HostMemory.h"
#include "Transforms/KernelCode.h"

#include <mlir/Dialect/Async/IR/Async.h>
#include <mlir/Dialect/Bufferization/IR/Bufferization.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/Linalg/IR/LinalgInterfaces.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

using namespace mlir;

namespace mgpu::transforms {
namespace {

/// Where a buffer goes within one function.
struct Flow {
  SmallVector<Operation *> users;
  /// The function's results that it may be.
  llvm::SmallSetVector<unsigned, 2> results;
  /// Other code may free it, or keep it.
  bool escapes = false;
};

struct Temporary {
  Value buffer;
  /// It is freed at the end of this.
  Block *scope;
  /// A call's operands that it may be, and so not a new buffer.
  SmallVector<Value> lent;
  bool mayBeReturned;
};

/// The function or the task whose code it is.
Operation *threadOf(Block *block) {
  Operation *op = block->getParentOp();
  while (!isa<FunctionOpInterface, async::ExecuteOp>(op))
    op = op->getParentOp();
  return op;
}

/// Its memref results are buffers that it is given.
bool forwards(Operation *op) {
  return isa<ViewLikeOpInterface, arith::SelectOp>(op) ||
         isSequentialControlFlow(op);
}

bool onlyAccesses(OpOperand &use) {
  Operation *op = use.getOwner();
  if (auto call = dyn_cast<func::CallOp>(op))
    return distribute::isStandIn(op) || call.getCallee().starts_with("print");
  if (isa<linalg::LinalgOp, memref::DimOp, memref::RankOp>(op))
    return true;
  return (hasEffect<MemoryEffects::Read>(op, use.get()) ||
          hasEffect<MemoryEffects::Write>(op, use.get())) &&
         !hasEffect<MemoryEffects::Free>(op, use.get());
}

/// The innermost block that has all the users before its end, or null.
Block *scopeOf(Value buffer, const Flow &flow) {
  Block *scope = buffer.getParentBlock();
  for (Operation *user : flow.users) {
    for (;; scope = scope->getParentOp()->getBlock()) {
      Operation *holder = scope->findAncestorOpInBlock(*user);
      if (holder && (holder != &scope->back() || isa<func::ReturnOp>(user)))
        break;
      if (!isSequentialControlFlow(scope->getParentOp()))
        return nullptr;
    }
  }
  return scope;
}

class Ownership {
public:
  explicit Ownership(ModuleOp program) {
    program.walk([&](func::FuncOp function) { ownedResults(function); });
  }

  SmallVector<Temporary> temporaries;

private:
  func::FuncOp calleeOf(Operation *op) {
    return dyn_cast_if_present<func::FuncOp>(
        knownCallee(op, symbols).getOperation());
  }

  Flow flowInCallee(OpOperand &operand) {
    func::FuncOp callee = calleeOf(operand.getOwner());
    Value argument = callee.getArgument(operand.getOperandNumber());
    if (flows.contains(argument))
      return flows[argument];
    // A recursion meets this entry.
    flows[argument].escapes = true;
    flows[argument].results.insert_range(llvm::seq(callee.getNumResults()));
    const Flow flow = flowOf(argument);
    return flows[argument] = flow;
  }

  Flow flowOf(Value buffer) {
    Flow flow;
    llvm::SetVector<Value> aliases;
    aliases.insert(buffer);
    for (size_t i = 0; i < aliases.size(); ++i)
      for (OpOperand &use : aliases[i].getUses()) {
        Operation *user = flow.users.emplace_back(use.getOwner());
        Operation *owner = user->hasTrait<OpTrait::IsTerminator>()
                               ? user->getParentOp()
                               : user;
        flow.escapes |=
            isInKernel(user) ||
            threadOf(user->getBlock()) != threadOf(buffer.getParentBlock());
        if (isa<func::ReturnOp>(user)) {
          flow.results.insert(use.getOperandNumber());
        } else if (calleeOf(user)) {
          const Flow inside = flowInCallee(use);
          flow.escapes |= inside.escapes;
          for (unsigned result : inside.results)
            aliases.insert(user->getResult(result));
        } else if (isSequentialControlFlow(owner) && !user->hasSuccessors()) {
          RegionBranchSuccessorMapping inputs;
          cast<RegionBranchOpInterface>(owner).getSuccessorOperandInputMapping(
              inputs);
          aliases.insert_range(inputs[&use]);
        } else if (forwards(user)) {
          aliases.insert(user->getResult(0));
        } else {
          flow.escapes |= !onlyAccesses(use);
        }
      }
    return flow;
  }

  enum class Source { Given, New, Foreign };
  using Sources = SmallVector<Source>;

  Source sourceOf(OpResult result) {
    Operation *op = result.getOwner();
    if (func::FuncOp callee = calleeOf(op))
      return ownedResults(callee)[result.getResultNumber()];
    if (isa<memref::AllocOp>(op) && !isInKernel(op) &&
        !op->hasAttr(bufferization::BufferizationDialect::kManualDeallocation))
      return Source::New;
    return forwards(op) ? Source::Given : Source::Foreign;
  }

  /// A result is New if it is its caller's to free, unless it is an argument.
  Sources ownedResults(func::FuncOp function) {
    // A recursion meets this entry.
    if (auto [known, isNew] = sources.try_emplace(
            function, function.getNumResults(), Source::Foreign);
        !isNew)
      return known->second;
    Sources results(function.getNumResults(), Source::Given);
    auto follow = [&](Value buffer, Source source) {
      if (!isMemRef(buffer) || source == Source::Given)
        return;
      const Flow flow = flowOf(buffer);
      const bool isOwn = source == Source::New && !flow.escapes;
      for (unsigned result : flow.results)
        results[result] = std::max(
            results[result],
            isOwn && flow.results.size() == 1 ? Source::New : Source::Foreign);
      if (Block *scope = isOwn ? scopeOf(buffer, flow) : nullptr)
        temporaries.push_back({buffer, scope, lentAs(cast<OpResult>(buffer)),
                               !flow.results.empty()});
    };
    function.walk([&](Block *block) {
      if (!block->isEntryBlock())
        for (Value argument : block->getArguments())
          follow(argument, Source::Foreign);
      for (Operation &op : *block)
        for (OpResult result : op.getResults())
          follow(result, sourceOf(result));
    });
    return sources[function] = results;
  }

  SmallVector<Value> lentAs(OpResult result) {
    SmallVector<Value> lent;
    for (OpOperand &operand : result.getOwner()->getOpOperands())
      if (isMemRef(operand.get()) &&
          flowInCallee(operand).results.contains(result.getResultNumber()))
        lent.push_back(operand.get());
    return lent;
  }

  SymbolTableCollection symbols;
  DenseMap<Value, Flow> flows;
  DenseMap<Operation *, Sources> sources;
};

/// The condition, and that the buffer is none of the others.
Value andIsNoneOf(Builder &builder, Value condition, Value buffer,
                  ValueRange others) {
  for (Value other : others)
    if (isMemRef(other))
      condition = builder.make<arith::AndIOp>(
          condition,
          builder.make<arith::CmpIOp>(
              arith::CmpIPredicate::ne,
              builder.make<memref::ExtractAlignedPointerAsIndexOp>(buffer),
              builder.make<memref::ExtractAlignedPointerAsIndexOp>(other)));
  return condition;
}

void freeAtEnd(const Temporary &temporary) {
  Value buffer = temporary.buffer;
  Operation *maker = buffer.getDefiningOp(), *end = &temporary.scope->back();
  Builder builder(maker);
  const Type bit = builder.getI1Type();
  builder.setInsertionPointAfter(maker);
  const Value always = builder.integer(1, bit);
  Value isOwned = andIsNoneOf(builder, always, buffer, temporary.lent);
  if (maker->getBlock() != temporary.scope) {
    // It comes out of a branch, which may not have been taken.
    const OpBuilder::InsertPoint afterMaker = builder.saveInsertionPoint();
    builder.setInsertionPointToStart(
        &threadOf(temporary.scope)->getRegion(0).front());
    Value slot =
        builder.make<memref::AllocaOp>(MemRefType::get({}, buffer.getType()));
    Value isSet = builder.make<memref::AllocaOp>(MemRefType::get({}, bit));
    builder.setInsertionPoint(temporary.scope->findAncestorOpInBlock(*maker));
    memref::StoreOp::create(builder, builder.integer(0, bit), isSet);
    builder.restoreInsertionPoint(afterMaker);
    memref::StoreOp::create(builder, buffer, slot);
    memref::StoreOp::create(builder, isOwned, isSet);
    builder.setInsertionPoint(end);
    buffer = builder.make<memref::LoadOp>(slot);
    isOwned = builder.make<memref::LoadOp>(isSet);
  }
  builder.setInsertionPoint(end);
  if (temporary.mayBeReturned)
    isOwned = andIsNoneOf(builder, isOwned, buffer, end->getOperands());
  if (isOwned != always)
    builder.setInsertionPointToStart(
        scf::IfOp::create(builder, isOwned).thenBlock());
  memref::DeallocOp::create(builder, buffer);
}

} // namespace

void freeTemporaries(ModuleOp program) {
  const Ownership ownership(program);
  llvm::for_each(ownership.temporaries, freeAtEnd);
}

} // namespace mgpu::transforms
