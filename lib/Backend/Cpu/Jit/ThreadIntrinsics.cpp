#include "Backend/Cpu/Jit/Calls.h"

#include <atomic>

using namespace llvm;

namespace mgpu::backend::cpu::jit {
namespace {

struct StopIntrinsic {
  StringLiteral prefix;
  Stop stop;
  /// The field of Thread that takes each operand: group, count (n), clamp or
  /// value. One in upper case is there only in the intrinsic's `.count` form.
  StringLiteral operands;
};

constexpr StopIntrinsic stopIntrinsics[] = {
    {"exit", Stop::Done, ""},
    {"barrier.cta.sync.", Stop::Barrier, "gN"},
    {"barrier.cta.arrive.", Stop::BarrierArrive, "gN"},
    {"barrier.cta.red.popc.", Stop::BarrierCount, "gNv"},
    {"barrier.cta.red.and.", Stop::BarrierAnd, "gNv"},
    {"barrier.cta.red.or.", Stop::BarrierOr, "gNv"},
    {"activemask", Stop::ActiveMask, ""},
    {"bar.warp.sync", Stop::WarpSync, "g"},
    {"elect.sync", Stop::Elect, "g"},
    {"shfl.sync.idx.", Stop::ShuffleIndex, "gvnc"},
    {"shfl.sync.up.", Stop::ShuffleUp, "gvnc"},
    {"shfl.sync.down.", Stop::ShuffleDown, "gvnc"},
    {"shfl.sync.bfly.", Stop::ShuffleXor, "gvnc"},
    {"vote.all.sync", Stop::VoteAll, "gv"},
    {"vote.any.sync", Stop::VoteAny, "gv"},
    {"vote.uni.sync", Stop::VoteUniform, "gv"},
    {"vote.ballot.sync", Stop::VoteBallot, "gv"},
    {"match.any.sync.", Stop::MatchAny, "gv"},
    {"match.all.sync.", Stop::MatchAll, "gv"},
    {"redux.sync.add", Stop::ReduceAdd, "vg"},
    {"redux.sync.min", Stop::ReduceMin, "vg"},
    {"redux.sync.max", Stop::ReduceMax, "vg"},
    {"redux.sync.umin", Stop::ReduceUnsignedMin, "vg"},
    {"redux.sync.umax", Stop::ReduceUnsignedMax, "vg"},
    {"redux.sync.and", Stop::ReduceAnd, "vg"},
    {"redux.sync.or", Stop::ReduceOr, "vg"},
    {"redux.sync.xor", Stop::ReduceXor, "vg"},
};

Value *lowerStop(Builder &builder, const Operation &op,
                 const StopIntrinsic &form) {
  Value *zero = builder.getInt32(0);
  Value *fields[] = {builder.getInt32(static_cast<uint32_t>(form.stop)), zero,
                     zero, zero, builder.getInt64(0)};
  // Lanes are active together if they are at the same instruction.
  static std::atomic<uint32_t> sites = 0;
  if (form.stop == Stop::ActiveMask)
    fields[1] = builder.getInt32(++sites);
  unsigned next = 0;
  for (char role : form.operands) {
    if (role == 'N' && !op.has("count"))
      continue;
    Value *operand = op.operands[next++];
    if (operand->getType()->isFloatTy())
      operand = builder.CreateBitCast(operand, zero->getType());
    Value *&field = fields[StringRef("?gncv").find_insensitive(role)];
    field = builder.CreateZExt(operand, field->getType());
  }
  Value *result = builder.callExternal(stopName, builder.getInt64Ty(), fields);

  auto narrow = [&](Value *bits, Type *type) {
    return builder.CreateBitCast(
        builder.CreateTrunc(bits,
                            builder.getIntNTy(type->getScalarSizeInBits())),
        type);
  };
  Type *type = op.type;
  if (!type->isStructTy())
    return type->isVoidTy() ? result : narrow(result, type);
  return builder.pair(
      type, narrow(result, type->getStructElementType(0)),
      narrow(builder.CreateLShr(result, 32), builder.getInt1Ty()));
}

Value *readRegister(Builder &builder, Type *type, StringRef name) {
  auto load = [&](size_t offset, size_t axis = 0) {
    return builder.loadFromBlock(type, offset + axis * sizeof(uint32_t));
  };
  auto fromLane = [&](uint32_t bits) {
    return builder.CreateShl(builder.getInt32(bits), builder.lane());
  };

  auto [base, suffix] = name.rsplit('.');
  if (suffix == "x" || suffix == "y" || suffix == "z") {
    unsigned axis = suffix[0] - 'x';
    Value *index = load(offsetof(Block, index), axis),
          *grid = load(offsetof(Block, gridSize), axis),
          *cluster = load(offsetof(Block, clusterSize), axis);
    return base == "tid"              ? builder.threadParameter(1 + axis)
           : base == "ntid"           ? load(offsetof(Block, size), axis)
           : base == "ctaid"          ? index
           : base == "nctaid"         ? grid
           : base == "clusterid"      ? builder.CreateUDiv(index, cluster)
           : base == "nclusterid"     ? builder.CreateUDiv(grid, cluster)
           : base == "cluster.ctaid"  ? builder.CreateURem(index, cluster)
           : base == "cluster.nctaid" ? cluster
                                      : nullptr;
  }
  if (name == "cluster.ctarank")
    return load(offsetof(Block, rank));
  if (name == "cluster.nctarank")
    return builder.CreateMul(
        load(offsetof(Block, clusterSize)),
        builder.CreateMul(load(offsetof(Block, clusterSize), 1),
                          load(offsetof(Block, clusterSize), 2)));
  // The low halves of two pointers.
  if (name == "total_smem_size" || name == "aggr_smem_size")
    return builder.CreateAdd(
        builder.CreateSub(load(offsetof(Block, dynamicShared)),
                          load(offsetof(Block, shared))),
        load(offsetof(Block, dynamicSharedBytes)));
  // All blocks run on one multiprocessor.
  if (name == "smid" || name == "gridid" || name.starts_with("envreg") ||
      suffix == "w")
    return ConstantInt::get(type, 0);
  if (name == "nsmid" || name == "nwarpid")
    return ConstantInt::get(type, name == "nsmid" ? 1 : 64);
  if (base == "lanemask")
    return suffix == "eq"   ? fromLane(1)
           : suffix == "ge" ? fromLane(~0U)
           : suffix == "gt" ? fromLane(~1U)
           : suffix == "lt" ? builder.CreateNot(fromLane(~0U))
                            : builder.CreateNot(fromLane(~1U));
  if (base == "clock" || base == "clock64" || base == "globaltimer")
    return builder.CreateTrunc(
        builder.callDevice("readClock", builder.getInt64Ty(), {}), type);
  return name == "laneid"     ? builder.lane()
         : name == "warpid"   ? builder.CreateUDiv(builder.threadIndex(),
                                                   builder.getInt32(warpSize))
         : name == "warpsize" ? builder.getInt32(warpSize)
         : name == "dynamic_smem_size"
             ? load(offsetof(Block, dynamicSharedBytes))
             : nullptr;
}

} // namespace

Value *lowerThreadIntrinsic(Builder &builder, const Operation &op) {
  StringRef name = op.name;
  if (name.consume_front("read.ptx.sreg."))
    return readRegister(builder, op.type, name);
  if (name.starts_with("membar.") || name == "fence.sc.cluster")
    return builder.CreateFence(
        AtomicOrdering::SequentiallyConsistent,
        op.has("cta") || op.has("cluster")
            ? builder.getContext().getOrInsertSyncScopeID("block")
            : SyncScope::ID(SyncScope::System));
  if (name == "nanosleep")
    return builder.callExternal(spinName, builder.getVoidTy(), {});
  // Hints, and fences for what is in order here anyway.
  for (StringRef idle :
       {"prefetch", "prefetchu", "applypriority", "discard", "setmaxnreg",
        "griddepcontrol", "pm.event", "fence.proxy", "fence.mbarrier_init",
        "sync_restrict", "wgmma.fence"})
    if (op.has(idle) && op.type->isVoidTy() && !op.has("gather4"))
      return builder.getTrue();
  for (const StopIntrinsic &form : stopIntrinsics)
    if (name.starts_with(form.prefix))
      return lowerStop(builder, op, form);
  return nullptr;
}

} // namespace mgpu::backend::cpu::jit
