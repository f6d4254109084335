#include "Backend/Cpu/Jit/Calls.h"

using namespace llvm;

namespace mgpu::backend::cpu::jit {

namespace {

/// Calls the members of Async.
class AsyncLowering {
public:
  AsyncLowering(Builder &builder, const Operation &op)
      : builder(builder), op(op), operands(op.operands) {}

  Value *lower() {
    if (op.name.starts_with("mbarrier."))
      return lowerBarrier();
    if (op.name.starts_with("cp.async.bulk.tensor."))
      return lowerTensorCopy();
    return op.name.starts_with("cp.async.") ? lowerCopy() : lowerCluster();
  }

private:
  Value *call(StringRef member, ArrayRef<Value *> given,
              Type *result = nullptr) {
    SmallVector<Value *> all = {builder.wordOf(op.site())};
    for (Value *one : given)
      all.push_back(one->getType()->isPointerTy()
                        ? builder.addressOf(one)
                        : builder.CreateZExtOrTrunc(one, builder.getInt32Ty()));
    return builder.callDevice("async." + member,
                              result ? result : builder.getVoidTy(), all);
  }

  /// Lets the other threads run if it fails.
  Value *test(StringRef member, ArrayRef<Value *> given) {
    Value *passes =
        builder.CreateIsNotNull(call(member, given, builder.getInt32Ty()));
    builder.doIf(builder.CreateNot(passes), [&] { builder.stop(Stop::Poll); });
    return passes;
  }

  Value *lowerBarrier() {
    if (op.has("pending.count"))
      return builder.CreateTrunc(builder.CreateLShr(operands[0], 32), op.type);
    Value *barrier = operands[0],
          *number = operands.size() > 1 ? operands[1] : builder.getInt32(1);
    if (op.has("init"))
      return call("initBarrier", {barrier, number});
    if (op.has("inval"))
      return call("invalidate", barrier);
    if (op.has("wait"))
      return test("test", {barrier, number});
    Value *bytes = op.has("expect.tx")     ? number
                   : op.has("complete.tx") ? builder.CreateNeg(number)
                                           : zero;
    Value *count = !op.has("arrive") ? zero
                   : op.has("tx")    ? builder.getInt32(1)
                                     : number;
    return call("arrive",
                {barrier, bytes, count, builder.getInt32(op.has("drop"))},
                builder.getInt64Ty());
  }

  Value *lowerCopy() {
    Value *isBulk = builder.getInt32(op.has("bulk"));
    if (op.has("mbarrier"))
      return call("arriveAfterCopies",
                  {operands[0], builder.getInt32(!op.has("noinc"))});
    Value *committed = op.has("commit") || op.has("wait.all")
                           ? call("commit", isBulk)
                           : nullptr;
    if (op.has("read"))
      return call("awaitReads", operands[0]);
    if (op.has("wait"))
      return call("wait", {isBulk, committed ? zero : operands[0]});
    if (committed || op.has("bytemask"))
      return committed;
    if (op.has("to.global"))
      return call("copyBulk",
                  {operands[0], operands[1], operands[2], null, zero});
    if (op.has("bulk"))
      return call("copyBulk",
                  {operands[0], operands[2], operands[3], operands[1],
                   op.has("to.shared.cluster") ? multicastAt(4) : zero});
    Value *bytes = builder.getInt32(op.has("16") ? 16 : op.has("8") ? 8 : 4);
    return call("copy", {operands[0], operands[1], bytes,
                         op.has("s") ? operands[2] : bytes});
  }

  /// A cache hint lies between the mask and the flag that it is given.
  Value *multicastAt(size_t index) {
    return builder.CreateSelect(operands[index + 2], operands[index],
                                builder.getInt16(0));
  }

  Value *lowerTensorCopy() {
    if (!op.name.drop_back(2).ends_with(".tile."))
      return nullptr;
    const size_t rank = op.name.take_back(2)[0] - '0',
                 first = op.has("g2s") ? 3 : 2;
    const bool isForCluster = op.has("g2s.tile");
    // Only Blackwell has groups of blocks.
    if (isForCluster && operands.back() != zero)
      return nullptr;
    constexpr StringLiteral reductions[] = {
        "tensor", "add", "min", "max", "inc", "dec", "and", "or", "xor"};
    uint32_t reduction = std::size(reductions) - 1;
    while (!op.has(reductions[reduction]))
      --reduction;
    SmallVector<Value *> all = {operands[0],
                                operands[first - 1],
                                op.has("g2s") ? operands[1] : null,
                                isForCluster ? multicastAt(first + rank) : zero,
                                builder.getInt32(reduction),
                                builder.getInt32(rank)};
    append_range(all, operands.slice(first, rank));
    all.append(5 - rank, zero);
    return call("copyTensor", all);
  }

  Value *lowerCluster() {
    if (op.name.starts_with("barrier.cluster.arrive"))
      return call("arriveAtCluster", {});
    if (op.name.starts_with("barrier.cluster.wait"))
      return awaitCluster();
    if (op.name == "is_explicit_cluster")
      return builder.CreateIsNotNull(builder.loadFromBlock(
          builder.getInt32Ty(), offsetof(Block, isClusterExplicit)));
    if (!op.has("mapa") && !op.has("getctarank"))
      return nullptr;
    Value *window = builder.loadFromBlock(builder.getInt64Ty(),
                                          offsetof(Block, window)),
          *stride = builder.getInt64(clusterStride);
    Value *offset = builder.CreateSub(builder.addressOf(operands[0]), window);
    if (op.has("getctarank"))
      return builder.CreateTrunc(builder.CreateUDiv(offset, stride), op.type);
    Value *rank = operands[1];
    Value *blocks =
        lowerThreadIntrinsic(builder, {"read.ptx.sreg.cluster.nctarank",
                                       {},
                                       rank->getType(),
                                       op.call,
                                       op.sites});
    // An access to a block that the cluster lacks will fault.
    Value *base = builder.CreateSelect(
        builder.CreateICmpULT(rank, blocks),
        builder.CreateAdd(
            window, builder.CreateMul(
                        builder.CreateZExt(rank, stride->getType()), stride)),
        builder.getInt64(0));
    return builder.CreateAddrSpaceCast(
        builder.CreateIntToPtr(
            builder.CreateAdd(base, builder.CreateURem(offset, stride)),
            builder.getPtrTy()),
        op.type);
  }

  Value *awaitCluster() {
    Instruction *after = &*builder.GetInsertPoint();
    BasicBlock *loop = after->getParent()->splitBasicBlock(after);
    builder.SetInsertPoint(after);
    Value *passes = test("testCluster", {});
    builder.doIf(builder.CreateNot(passes),
                 [&] { builder.GetInsertPoint()->setSuccessor(0, loop); });
    return passes;
  }

  Builder &builder;
  const Operation &op;
  const ArrayRef<Value *> operands;
  Value *const zero = builder.getInt32(0), *const null =
                                               ConstantPointerNull::get(
                                                   builder.getPtrTy());
};

} // namespace

Value *lowerAsyncIntrinsic(Builder &builder, const Operation &op) {
  return AsyncLowering(builder, op).lower();
}

} // namespace mgpu::backend::cpu::jit
