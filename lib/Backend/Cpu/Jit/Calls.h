// Replaces the calls in NVVM code by code that the host can run.

#ifndef MGPU_BACKEND_CPU_JIT_CALLS_H
#define MGPU_BACKEND_CPU_JIT_CALLS_H

#include "Backend/Cpu/Abi.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace mgpu::backend::cpu::jit {

/// Stand for a stop until the kernel's entry is built. The first takes Thread's
/// five leading fields and gives its result; the second may be left out.
constexpr llvm::StringLiteral stopName = "mgpu.stop";
constexpr llvm::StringLiteral spinName = "mgpu.spin";

/// The plugin's own functions that kernels call, beside the DeviceLibrary.
constexpr llvm::StringLiteral roundedName = "mgpu.computeRounded",
                              clockName = "mgpu.nanoseconds";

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

  /// Calls a function of the DeviceLibrary that takes the block and the thread.
  llvm::CallInst *callDevice(const llvm::Twine &name, llvm::Type *result,
                             llvm::ArrayRef<llvm::Value *> arguments) {
    llvm::SmallVector<llvm::Value *> all = {threadParameter(0), threadIndex()};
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

// Each gives the value that replaces the call (any value, if it has none), or
// null if the call is not of its kind. Intrinsics are named less "llvm.nvvm.".

/// Special registers, barriers, warp operations and fences.
llvm::Value *lowerThreadIntrinsic(Builder &builder, llvm::CallInst &call,
                                  llvm::StringRef name);
/// The inline PTX that MLIR writes for nvvm.barrier.arrive.
llvm::Value *lowerBarrierPtx(Builder &builder, llvm::CallInst &call,
                             llvm::StringRef ptx);
/// Arithmetic and conversions. PTX instructions are named alike.
llvm::Value *lowerMathIntrinsic(Builder &builder, llvm::CallInst &call,
                                llvm::StringRef name);
/// The inline PTX that libdevice holds.
llvm::Value *lowerLibdevicePtx(Builder &builder, llvm::CallInst &call,
                               llvm::StringRef ptx);
/// A function of libdevice that was not linked in, named less "__nv_".
llvm::Value *lowerLibdeviceCall(Builder &builder, llvm::CallInst &call,
                                llvm::StringRef name);

} // namespace mgpu::backend::cpu::jit

#endif
