// Replaces the calls in NVVM code by code that the host can run.

#ifndef MGPU_BACKEND_CPU_JIT_CALLS_H
#define MGPU_BACKEND_CPU_JIT_CALLS_H

#include "Backend/Cpu/Jit/Accesses.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace mgpu::backend::cpu::jit {

/// Stand for a stop until the kernel's entry is built. The first takes Thread's
/// five leading fields and gives its result; the second may be left out.
constexpr llvm::StringLiteral stopName = "mgpu.stop";
constexpr llvm::StringLiteral spinName = "mgpu.spin";

/// The plugin's own functions that kernels call, beside the DeviceLibrary.
constexpr llvm::StringLiteral roundedName = "mgpu.computeRounded";

/// Marks the variable in which a function hands Operands to the device.
constexpr llvm::StringLiteral operandsMark = "mgpu.operands";

/// The host treats NVVM's address spaces as its own, so they stay.
constexpr unsigned sharedSpace = 3, clusterSpace = 7;
inline bool isInSharedSpace(const llvm::Type *pointer) {
  return llvm::is_contained({sharedSpace, clusterSpace},
                            pointer->getPointerAddressSpace());
}

/// Every function gets these after its own: the Block, and x, y and z.
constexpr unsigned threadParameterCount = 4;

/// Inserts code in a function that has the thread's parameters.
class Builder : public llvm::IRBuilder<> {
public:
  explicit Builder(llvm::Instruction *before) : IRBuilder(before) {}

  llvm::Value *threadParameter(unsigned index) const {
    llvm::Function *function = GetInsertBlock()->getParent();
    return function->getArg(function->arg_size() - threadParameterCount +
                            index);
  }

  llvm::Value *loadFromBlock(llvm::Type *type, size_t offset) {
    llvm::LoadInst *load = CreateLoad(
        type,
        CreateConstInBoundsGEP1_64(getInt8Ty(), threadParameter(0), offset));
    load->setMetadata(llvm::LLVMContext::MD_invariant_load,
                      llvm::MDNode::get(getContext(), {}));
    return load;
  }

  /// Among the threads of its block.
  llvm::Value *threadIndex() {
    llvm::Value *index = threadParameter(3);
    for (unsigned axis : {1, 0})
      index = CreateAdd(
          CreateMul(index,
                    loadFromBlock(getInt32Ty(), offsetof(Block, size) +
                                                    axis * sizeof(uint32_t))),
          threadParameter(1 + axis));
    return index;
  }

  llvm::Value *lane() { return CreateAnd(threadIndex(), warpSize - 1); }
  llvm::Value *wordOf(Site site) {
    return getInt32(std::bit_cast<uint32_t>(site));
  }
  /// The integer that the host knows a pointer by.
  llvm::Value *addressOf(llvm::Value *pointer) {
    return CreatePtrToInt(CreateAddrSpaceCast(pointer, getPtrTy()),
                          getInt64Ty());
  }

  void doIf(llvm::Value *condition, llvm::function_ref<void()> body) {
    llvm::Instruction *after = &*GetInsertPoint();
    SetInsertPoint(llvm::SplitBlockAndInsertIfThen(condition, after,
                                                   /*Unreachable=*/false));
    body();
    SetInsertPoint(after);
  }

  /// A stop for all the warp's lanes, or one that needs none.
  llvm::Value *stop(Stop why, llvm::Value *value = nullptr) {
    return callExternal(stopName, getInt64Ty(),
                        {getInt32(uint32_t(why)), getInt32(~0U), getInt32(0),
                         getInt32(0), value ? value : getInt64(0)});
  }

  /// Calls a function of the DeviceLibrary that takes the block and the thread.
  llvm::CallInst *callDevice(const llvm::Twine &name, llvm::Type *result,
                             llvm::ArrayRef<llvm::Value *> arguments) {
    llvm::SmallVector<llvm::Value *> all = {
        threadParameter(0),
        CreateAdd(threadIndex(),
                  loadFromBlock(getInt32Ty(), offsetof(Block, firstThread)))};
    for (llvm::Value *argument : arguments)
      all.push_back(argument->getType()->isPointerTy()
                        ? CreateAddrSpaceCast(argument, getPtrTy())
                        : argument);
    llvm::CallInst *call = callExternal(("mgpu." + name).str(), result, all);
    call->setDoesNotThrow();
    return call;
  }

  llvm::CallInst *callExternal(llvm::StringRef name, llvm::Type *result,
                               llvm::ArrayRef<llvm::Value *> arguments) {
    llvm::SmallVector<llvm::Type *> types;
    for (llvm::Value *argument : arguments)
      types.push_back(argument->getType());
    return CreateCall(
        GetInsertBlock()->getModule()->getOrInsertFunction(
            name, llvm::FunctionType::get(result, types, /*isVarArg=*/false)),
        arguments);
  }

  llvm::Value *pair(llvm::Type *type, llvm::Value *first, llvm::Value *second) {
    return CreateInsertValue(
        CreateInsertValue(llvm::PoisonValue::get(type), first, 0), second, 1);
  }
};

/// A call of an intrinsic, named less "llvm.nvvm.", or an instruction of inline
/// PTX in that form.
struct Operation {
  /// Whether those whole words follow each other in the name.
  bool has(llvm::StringRef words) const {
    return ("." + name + ".").str().find(("." + words + ".").str()) !=
           std::string::npos;
  }
  Site site() const { return sites.of(call); }

  llvm::StringRef name;
  llvm::SmallVector<llvm::Value *> operands;
  llvm::Type *type;
  const llvm::CallInst &call;
  Sites &sites;
};

// Each gives the value that replaces the call (any value, if it has none), or
// null if the operation is not of its kind.

/// Any of the next six.
llvm::Value *lowerIntrinsic(Builder &builder, const Operation &op);
/// Special registers, a block's barriers, warp operations, fences and hints.
llvm::Value *lowerThreadIntrinsic(Builder &builder, const Operation &op);
/// Copies, mbarriers and clusters.
llvm::Value *lowerAsyncIntrinsic(Builder &builder, const Operation &op);
llvm::Value *lowerMatrixIntrinsic(Builder &builder, const Operation &op);
llvm::Value *lowerIntegerIntrinsic(Builder &builder, const Operation &op);
/// Conversions to tf32, and to and from floats of 16 bits or fewer.
llvm::Value *lowerNarrowing(Builder &builder, const Operation &op);
llvm::Value *lowerMathIntrinsic(Builder &builder, const Operation &op);
/// A function of libdevice that was not linked in, named less "__nv_".
llvm::Value *lowerLibdeviceCall(Builder &builder, Operation op);

} // namespace mgpu::backend::cpu::jit

#endif
