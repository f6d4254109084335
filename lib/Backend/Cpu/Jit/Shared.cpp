#include "Backend/Cpu/Jit/Shared.h"

#include "Backend/Cpu/Jit/Calls.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/ReplaceConstant.h>

using namespace llvm;

namespace mgpu::backend::cpu::jit {

uint64_t staticBytes(const GlobalVariable &variable) {
  return variable.isDeclaration()
             ? 0
             : variable.getDataLayout()
                   .getTypeAllocSize(variable.getValueType())
                   .getFixedValue();
}

static void replaceSharedUses(GlobalVariable &variable, size_t field,
                              uint64_t offset) {
  convertUsersOfConstantsToInstructions(&variable);
  DenseMap<Function *, Value *> addresses;
  for (Use &use : make_early_inc_range(variable.uses())) {
    auto *user = dyn_cast<Instruction>(use.getUser());
    if (!user)
      continue;
    // In the entry block, which comes before every use, a phi's too.
    Value *&address = addresses[user->getFunction()];
    if (!address) {
      Builder builder(
          &*user->getFunction()->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
      address = builder.CreateConstInBoundsGEP1_64(
          builder.getInt8Ty(), builder.loadFromBlock(variable.getType(), field),
          offset);
    }
    use.set(address);
  }
}

/// As on a GPU, such an address fits 32 bits, and a wgmma's descriptor.
static void useOffsetsAsIntegers(Function &function) {
  for (Instruction &conversion : make_early_inc_range(instructions(function))) {
    if (!isa<PtrToIntInst, IntToPtrInst>(conversion) ||
        conversion.getType()->isVectorTy())
      continue;
    Value *given = conversion.getOperand(0);
    const bool isToInteger = isa<PtrToIntInst>(conversion);
    if (!isInSharedSpace(isToInteger ? given->getType() : conversion.getType()))
      continue;
    Builder builder(&conversion);
    Value *window =
        builder.loadFromBlock(builder.getInt64Ty(), offsetof(Block, window));
    conversion.replaceAllUsesWith(
        isToInteger
            ? builder.CreateZExtOrTrunc(
                  builder.CreateSub(builder.addressOf(given), window),
                  conversion.getType())
            : builder.CreateIntToPtr(
                  builder.CreateAdd(
                      window, builder.CreateAnd(builder.CreateZExtOrTrunc(
                                                    given, window->getType()),
                                                UINT32_MAX)),
                  conversion.getType()));
    conversion.eraseFromParent();
  }
}

void placeSharedVariables(Module &module, const SharedUsers &users,
                          Checks checks) {
  DenseMap<CompiledKernel *, uint64_t> ends;
  for (GlobalVariable &variable : module.globals()) {
    if (variable.getAddressSpace() != sharedSpace)
      continue;
    const uint64_t bytes = staticBytes(variable);
    const std::vector<CompiledKernel *> kernels =
        bytes == 0 ? std::vector<CompiledKernel *>() : users.lookup(&variable);
    uint64_t offset = 0;
    for (CompiledKernel *code : kernels)
      offset = std::max(offset, ends[code]);
    // Tensor maps and swizzles need these, and a GPU's first variable has them.
    const Align suiting(bytes >= sharedAlignment ? sharedAlignment
                        : bytes >= 128           ? 128
                                                 : 1);
    offset = alignTo(
        offset,
        std::max(suiting, module.getDataLayout().getPreferredAlign(&variable)));
    for (CompiledKernel *code : kernels) {
      code->staticSharedBytes += bytes;
      // So that no word, and no pointer to an end, is of two variables.
      ends[code] = checks == Checks::All ? alignTo(offset + bytes + 1, 4)
                                         : offset + bytes;
      code->dynamicSharedOffset = alignTo(ends[code], sharedAlignment);
      if (checks == Checks::All)
        code->sharedVariables.push_back(
            {variable.getName().str(), offset, bytes});
    }
    replaceSharedUses(variable,
                      bytes == 0 ? offsetof(Block, dynamicShared)
                                 : offsetof(Block, shared),
                      offset);
  }
  for_each(module, useOffsetsAsIntegers);
}

} // namespace mgpu::backend::cpu::jit
