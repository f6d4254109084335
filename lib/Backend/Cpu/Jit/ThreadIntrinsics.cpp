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

Value *lowerStop(Builder &builder, CallInst &call, const StopIntrinsic &form,
                 bool hasCount) {
  Value *zero = builder.getInt32(0);
  Value *fields[] = {builder.getInt32(static_cast<uint32_t>(form.stop)), zero,
                     zero, zero, builder.getInt64(0)};
  // Lanes are active together if they are at the same instruction.
  static std::atomic<uint32_t> sites = 0;
  if (form.stop == Stop::ActiveMask)
    fields[1] = builder.getInt32(++sites);
  unsigned next = 0;
  for (char role : form.operands) {
    if (role == 'N' && !hasCount)
      continue;
    Value *operand = call.getArgOperand(next++);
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
  Type *type = call.getType();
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
  auto lane = [&] {
    return builder.CreateAnd(builder.threadIndex(), warpSize - 1);
  };
  auto fromLane = [&](uint32_t bits) {
    return builder.CreateShl(builder.getInt32(bits), lane());
  };

  auto [base, suffix] = name.rsplit('.');
  if (suffix == "x" || suffix == "y" || suffix == "z") {
    unsigned axis = suffix[0] - 'x';
    return base == "tid"      ? builder.threadParameter(1 + axis)
           : base == "ntid"   ? load(offsetof(Block, size), axis)
           : base == "ctaid"  ? load(offsetof(Block, index), axis)
           : base == "nctaid" ? load(offsetof(Block, gridSize), axis)
                              : nullptr;
  }
  if (base == "lanemask")
    return suffix == "eq"   ? fromLane(1)
           : suffix == "ge" ? fromLane(~0U)
           : suffix == "gt" ? fromLane(~1U)
           : suffix == "lt" ? builder.CreateNot(fromLane(~0U))
                            : builder.CreateNot(fromLane(~1U));
  if (base == "clock" || base == "clock64" || base == "globaltimer")
    return builder.CreateTrunc(
        builder.callExternal(clockName, builder.getInt64Ty(), {}), type);
  return name == "laneid"     ? lane()
         : name == "warpid"   ? builder.CreateUDiv(builder.threadIndex(),
                                                   builder.getInt32(warpSize))
         : name == "warpsize" ? builder.getInt32(warpSize)
         : name == "dynamic_smem_size"
             ? load(offsetof(Block, dynamicSharedBytes))
             : nullptr;
}

} // namespace

Value *lowerThreadIntrinsic(Builder &builder, CallInst &call, StringRef name) {
  if (name.consume_front("read.ptx.sreg."))
    return readRegister(builder, call.getType(), name);
  if (name.starts_with("membar."))
    return builder.CreateFence(
        AtomicOrdering::SequentiallyConsistent,
        name == "membar.cta" ? call.getContext().getOrInsertSyncScopeID("block")
                             : SyncScope::ID(SyncScope::System));
  if (name == "nanosleep")
    return builder.callExternal(spinName, builder.getVoidTy(), {});
  for (const StopIntrinsic &form : stopIntrinsics)
    if (name.starts_with(form.prefix))
      return lowerStop(builder, call, form, name.ends_with(".count"));
  return nullptr;
}

Value *lowerBarrierPtx(Builder &builder, CallInst &call, StringRef ptx) {
  bool isNamed = ptx == "bar.arrive $0, $1;";
  if ((!isNamed && ptx != "bar.arrive 0, $0;") ||
      call.arg_size() != (isNamed ? 2 : 1))
    return nullptr;
  return lowerStop(builder, call,
                   {"", Stop::BarrierArrive,
                    isNamed ? StringLiteral("gn") : StringLiteral("n")},
                   /*hasCount=*/true);
}

} // namespace mgpu::backend::cpu::jit
