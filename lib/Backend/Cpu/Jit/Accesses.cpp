#include "Backend/Cpu/Jit/Accesses.h"

#include "Backend/Cpu/Jit/Calls.h"
#include "Backend/Cpu/Jit/Lines.h"
#include "Backend/Cpu/Jit/Pointers.h"
#include "Backend/Cpu/Jit/Unwritten.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace mgpu::backend::cpu::jit {

Site Sites::of(const Instruction &instruction) {
  const std::string place = placeOf(instruction);
  if (places.size() < Site::placeLimit &&
      numbers.try_emplace(place, places.size()).second)
    places.push_back(place);
  Site site{.place = numbers.lookup(place), .number = count++};
  AtomicOrdering order = AtomicOrdering::NotAtomic;
  if (const auto *load = dyn_cast<LoadInst>(&instruction))
    order = load->getOrdering();
  else if (const auto *store = dyn_cast<StoreInst>(&instruction))
    order = store->getOrdering();
  else if (const auto *fence = dyn_cast<FenceInst>(&instruction))
    order = fence->getOrdering();
  // LLVM writes a relaxed instruction for an atomicrmw, whatever its ordering.
  else if (const auto *swap = dyn_cast<AtomicCmpXchgInst>(&instruction))
    order = swap->getMergedOrdering();
  site.acquires = isAcquireOrStronger(order);
  site.releases = isReleaseOrStronger(order);
  if (instruction.isVolatile() && !isa<CallBase>(instruction))
    site.scope = Scope::Device;
  // And it leaves out the scope too.
  if (std::optional<SyncScope::ID> scope = getAtomicSyncScopeID(&instruction)) {
    const std::optional<StringRef> name =
        instruction.getContext().getSyncScopeName(*scope);
    site.scope = !isa<AtomicRMWInst>(instruction) &&
                         (name == "block" || name == "cluster")
                     ? Scope::Block
                     : Scope::Device;
  }
  return site;
}

namespace {

/// One pointer of an instruction.
struct Access {
  Use *pointer;
  /// Null for a call of which nothing is known.
  Value *bytes = nullptr;
  Align alignment;
  bool isWrite = false;
  Pointers::Twin twin{};

  Instruction &user() const { return *cast<Instruction>(pointer->getUser()); }
};

bool isOfLibdevice(const Function &function) {
  return function.getName().starts_with("__nv_") ||
         function.getName().starts_with("__internal_");
}

bool isOperandsBuffer(const Value *root) {
  const auto *variable = dyn_cast<AllocaInst>(root);
  return variable && variable->hasMetadata(operandsMark);
}

bool isLifetimeMarkOrHint(const CallBase &call) {
  const auto *intrinsic = dyn_cast<IntrinsicInst>(&call);
  return intrinsic && (intrinsic->isAssumeLikeIntrinsic() ||
                       intrinsic->doesNotAccessMemory() ||
                       intrinsic->getIntrinsicID() == Intrinsic::stackrestore);
}

void findAccesses(Instruction &instruction, std::vector<Access> &all) {
  auto add = [&](unsigned operand, Type *type, Align alignment, bool isWrite) {
    const uint64_t bytes = instruction.getDataLayout().getTypeStoreSize(type);
    // A GPU splits a wider one.
    all.push_back(
        {&instruction.getOperandUse(operand),
         ConstantInt::get(Type::getInt64Ty(type->getContext()), bytes),
         std::min(alignment,
                  Align(std::clamp<uint64_t>(bit_floor(bytes), 1, 16))),
         isWrite});
  };
  if (auto *load = dyn_cast<LoadInst>(&instruction))
    return add(0, load->getType(), load->getAlign(), /*isWrite=*/false);
  if (auto *store = dyn_cast<StoreInst>(&instruction))
    return add(1, store->getValueOperand()->getType(), store->getAlign(),
               /*isWrite=*/true);
  if (auto *update = dyn_cast<AtomicRMWInst>(&instruction))
    return add(0, update->getType(), update->getAlign(), /*isWrite=*/true);
  if (auto *swap = dyn_cast<AtomicCmpXchgInst>(&instruction))
    return add(0, swap->getCompareOperand()->getType(), swap->getAlign(),
               /*isWrite=*/true);
  if (auto *bulk = dyn_cast<MemIntrinsic>(&instruction)) {
    Value *bytes = IRBuilder<>(bulk).CreateZExt(
        bulk->getLength(), Type::getInt64Ty(bulk->getContext()));
    if (isa<MemTransferInst>(bulk))
      all.push_back({&bulk->getArgOperandUse(1), bytes});
    return all.push_back(
        {&bulk->getArgOperandUse(0), bytes, Align(), /*isWrite=*/true});
  }
  auto *call = dyn_cast<CallBase>(&instruction);
  const Function *callee = call ? call->getCalledFunction() : nullptr;
  if (!call || call->isInlineAsm() || isLifetimeMarkOrHint(*call) ||
      (callee && callee->getName() == "mgpu.free"))
    return;
  for (Use &argument : call->args())
    if (argument->getType()->isPtrOrPtrVectorTy() &&
        ((callee && (callee->isDeclaration() || isOfLibdevice(*callee))) ||
         call->isByValArgument(argument.getOperandNo())))
      all.push_back({&argument});
}

/// Whether a compare-and-swap expects that value.
bool isCompared(const Value &value, int depth) {
  return any_of(value.uses(), [&](const Use &use) {
    const User *user = use.getUser();
    return (isa<AtomicCmpXchgInst>(user) && use.getOperandNo() == 1) ||
           (depth != 0 && isa<PHINode, BitCastInst>(user) &&
            isCompared(*user, depth - 1));
  });
}

class Instrumenter {
public:
  Instrumenter(Function &function, Checks checks, Sites &sites,
               const Program &program)
      : function(function), sites(sites),
        checks(isOfLibdevice(function) ||
                       (program.isBuiltIn && checks != Checks::All)
                   ? std::nullopt
                   : std::optional(checks)),
        isKernel(any_of(program.kernels, [&](const CompiledKernel &kernel) {
          return kernel.name == function.getName();
        })) {}

  void run() {
    removeUnreachableBlocks(function);
    SmallVector<Instruction *> original(
        make_pointer_range(instructions(function)));
    for (Instruction *instruction : original)
      findAccesses(*instruction, accesses);
    erase_if(accesses, [&](const Access &access) {
      return comesFrom(access,
                       [&](const Value *root) { return isTrusted(root); });
    });
    if (checks == Checks::All)
      addMarks();
    Pointers pointers(function);
    for (Access &access : accesses)
      access.twin = pointers.twinOf(*access.pointer);
    for (const Access &access : accesses) {
      if (checks == Checks::All)
        checkFully(access);
      else if (checks && access.bytes &&
               !isInSharedSpace((*access.pointer)->getType()))
        checkReach(access);
    }
    for (const Access &access : accesses)
      access.pointer->set(access.twin.pointer);
    if (checks == Checks::All)
      finishChecks(original);
  }

private:
  static bool comesFrom(const Access &access,
                        function_ref<bool(const Value *)> test) {
    SmallVector<const Value *> roots;
    getUnderlyingObjects(*access.pointer, roots, /*LI=*/nullptr,
                         /*MaxLookup=*/0);
    return all_of(roots, test);
  }

  /// What needs neither a twin nor a check.
  bool isTrusted(const Value *root) const {
    const auto *argument = dyn_cast<Argument>(root);
    return isOperandsBuffer(root) ||
           (argument && (argument->hasByValAttr() ||
                         argument->getArgNo() ==
                             function.arg_size() - threadParameterCount)) ||
           (checks != Checks::All && isa<AllocaInst, GlobalValue>(root));
  }

  void checkReach(const Access &access) {
    Instruction *before = &access.user();
    if (checks == Checks::Indirect) {
      // The launch has looked at those.
      if (comesFrom(access, [&](const Value *root) {
            return isTrusted(root) || (isKernel && isa<Argument>(root));
          }))
        return;
      before = SplitBlockAndInsertIfThen(
          Builder(before).CreateICmpEQ(*access.pointer, access.twin.pointer),
          before,
          /*Unreachable=*/false);
    }
    Builder builder(before);
    builder.callDevice("reach", builder.getVoidTy(),
                       {*access.pointer, access.bytes,
                        builder.wordOf(sites.of(access.user()))});
  }

  /// Before anything else uses the loads. Their marks are given an address
  /// later.
  void addMarks() {
    for (const Access &access : accesses) {
      Instruction &user = access.user();
      if (isa<LoadInst, StoreInst>(user))
        widestBytes = std::max(widestBytes,
                               cast<ConstantInt>(access.bytes)->getZExtValue());
      if (isa<LoadInst>(user))
        marks[&user] = new LoadInst(
            typeOfMarks(user.getType(), user.getDataLayout()),
            PoisonValue::get(PointerType::getUnqual(user.getContext())), "",
            /*isVolatile=*/false, Align(), user.getIterator());
    }
    for (Use *use : followMarks(marks))
      computing.emplace_back(cast<Instruction>(use->getUser()), marks[*use]);
    IRBuilder<> builder(&*function.getEntryBlock().begin());
    Type *bytes = ArrayType::get(builder.getInt8Ty(), widestBytes);
    storedValue = builder.CreateAlloca(bytes);
    storedMarks = builder.CreateAlloca(bytes);
    noMarks = new GlobalVariable(
        *function.getParent(), bytes, /*isConstant=*/true,
        GlobalValue::PrivateLinkage, Constant::getNullValue(bytes));
  }

  /// Printing is a use.
  static bool isForPrinting(const Access &access) {
    const Value *buffer = getUnderlyingObject(*access.pointer);
    return isa<AllocaInst>(buffer) &&
           any_of(buffer->users(), [](const User *user) {
             const auto *call = dyn_cast<CallInst>(user);
             return call && call->getCalledOperand()->getName() == "mgpu.print";
           });
  }

  void checkFully(const Access &access) {
    Instruction &user = access.user();
    Builder builder(&user);
    Value *pointer = access.twin.pointer;
    if (!access.bytes) {
      if (!pointer->getType()->isVectorTy())
        builder.callDevice("markWritten", builder.getVoidTy(), pointer);
      return;
    }
    Site site = sites.of(user);
    // A loop around a compare-and-swap begins with a guess.
    if (isa<LoadInst>(user) && isCompared(user, /*depth=*/3))
      site.scope = Scope::Device;
    site.alignmentShift = Log2(access.alignment);
    const auto *update = dyn_cast<AtomicRMWInst>(&user);
    site.updates = update ? update->getOperation() != AtomicRMWInst::Xchg ||
                                !update->use_empty()
                          : isa<AtomicCmpXchgInst>(user);
    // These have functions of their own, for speed.
    const auto *known = dyn_cast<ConstantInt>(access.bytes);
    const bool isUsual = isa<LoadInst, StoreInst>(user) &&
                         site.scope == Scope::None &&
                         is_contained({4U, 8U, 16U}, known->getZExtValue());
    const std::string size =
        isUsual ? std::to_string(known->getZExtValue()) : "";
    Value *root = access.twin.root, *word = builder.wordOf(site);
    if (access.isWrite)
      checkWrite(builder, access, word, size);
    else if (isUsual)
      lastRead = builder.callDevice("read" + size, builder.getPtrTy(),
                                    {root, pointer, word});
    else
      lastRead = builder.callDevice("read", builder.getPtrTy(),
                                    {root, pointer, access.bytes, word});
    if (isa<LoadInst>(user)) {
      auto *loaded = cast<LoadInst>(marks[&user]);
      loaded->setOperand(0, builder.CreateSelect(builder.CreateIsNull(lastRead),
                                                 noMarks, lastRead));
      loaded->moveBefore(user.getIterator());
    }
    if (site.scope != Scope::None && !isa<StoreInst>(user))
      Builder(user.getNextNode())
          .callDevice("observe", builder.getVoidTy(),
                      {pointer, builder.wordOf(site)});
  }

  void checkWrite(Builder &builder, const Access &access, Value *site,
                  StringRef usualSize) {
    Value *value = ConstantPointerNull::get(builder.getPtrTy()),
          *marked = value;
    if (auto *store = dyn_cast<StoreInst>(&access.user())) {
      Value *stored = store->getValueOperand();
      if (store->isSimple())
        builder.CreateAlignedStore(stored, value = storedValue, Align());
      if (Value *own = marks.lookup(stored); own && isForPrinting(access))
        computing.emplace_back(store, own);
      else if (own)
        builder.CreateAlignedStore(inWholeBytes(builder, own),
                                   marked = storedMarks, Align());
    } else if (isa<MemTransferInst>(access.user()) &&
               &access != accesses.data() &&
               &(&access)[-1].user() == &access.user()) {
      marked = lastRead;
    }
    auto [pointer, root] = access.twin;
    if (!usualSize.empty()) {
      Instruction *usual = &access.user(), *other = nullptr;
      if (marked == storedMarks)
        SplitBlockAndInsertIfThenElse(
            isAnyMarked(builder, marks[access.user().getOperand(0)]),
            access.user().getIterator(), &other, &usual);
      Builder(usual).callDevice("write" + usualSize, builder.getVoidTy(),
                                {root, pointer, site, value});
      if (!other)
        return;
      builder.SetInsertPoint(other);
    }
    builder.callDevice("write", builder.getVoidTy(),
                       {root, pointer, access.bytes, site, value, marked});
  }

  /// A store leaves the other bits of a byte open.
  static Value *inWholeBytes(Builder &builder, Value *marks) {
    const uint64_t bits = marks->getType()->getPrimitiveSizeInBits();
    return bits % 8 == 0
               ? marks
               : builder.CreateSExt(
                     builder.CreateBitCast(marks, builder.getIntNTy(bits)),
                     builder.getIntNTy(alignTo(bits, 8)));
  }

  void addPrivate(AllocaInst &variable) {
    auto *unwritten = cast<AllocaInst>(variable.clone());
    unwritten->insertBefore(variable.getIterator());
    Builder builder(variable.getNextNode());
    Value *bytes = builder.CreateMul(
        builder.CreateZExt(variable.getArraySize(), builder.getInt64Ty()),
        builder.getInt64(function.getDataLayout().getTypeAllocSize(
            variable.getAllocatedType())));
    builder.callDevice(
        "addPrivate", builder.getVoidTy(),
        {&variable, bytes, unwritten, builder.wordOf(sites.of(variable))});
  }

  void finishChecks(ArrayRef<Instruction *> original) {
    for (Instruction *instruction : original) {
      if (isa<AllocaInst>(instruction) && !isOperandsBuffer(instruction))
        addPrivate(*cast<AllocaInst>(instruction));
      if (auto *store = dyn_cast<StoreInst>(instruction);
          store && marks.contains(store->getValueOperand()) &&
          isOperandsBuffer(getUnderlyingObject(store->getPointerOperand())))
        computing.emplace_back(store, marks[store->getValueOperand()]);
      if (Builder builder(instruction); isa<FenceInst>(instruction))
        builder.callDevice("fence", builder.getVoidTy(),
                           builder.wordOf(sites.of(*instruction)));
      // Variables must not share their bytes.
      if (instruction->isLifetimeStartOrEnd())
        instruction->eraseFromParent();
    }
    for (auto [user, marked] : computing) {
      Builder before(user);
      Builder builder(SplitBlockAndInsertIfThen(isAnyMarked(before, marked),
                                                user, /*Unreachable=*/false));
      builder.callDevice("failUnwritten", builder.getVoidTy(),
                         builder.wordOf(sites.of(*user)));
    }
  }

  Function &function;
  Sites &sites;
  /// None for code that is only translated.
  const std::optional<Checks> checks;
  const bool isKernel;
  std::vector<Access> accesses;

  MapVector<Value *, Value *> marks;
  /// Each instruction that computes with a loaded value, and that one's marks.
  std::vector<std::pair<Instruction *, Value *>> computing;
  uint64_t widestBytes = 0;
  Value *storedValue = nullptr, *storedMarks = nullptr, *noMarks = nullptr,
        *lastRead = nullptr;
};

} // namespace

void instrumentAccesses(Function &function, Checks checks, Sites &sites,
                        const Program &program) {
  Instrumenter(function, checks, sites, program).run();
}

} // namespace mgpu::backend::cpu::jit
