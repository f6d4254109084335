#include "Backend/Cpu/Jit/Entries.h"

#include "Backend/Cpu/Jit/Calls.h"
#include "Backend/Cpu/Jit/Lines.h"

#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace mgpu::backend::cpu::jit {

static Function *createEntry(Function &kernel, Type *result,
                             ArrayRef<Type *> afterBlock) {
  LLVMContext &context = kernel.getContext();
  SmallVector<Type *> parameters = {PointerType::getUnqual(context)};
  append_range(parameters, afterBlock);
  Function *entry = Function::Create(FunctionType::get(result, parameters,
                                                       /*isVarArg=*/false),
                                     GlobalValue::ExternalLinkage, "mgpu.entry",
                                     kernel.getParent());
  entry->setDoesNotThrow();
  entry->addDereferenceableParamAttr(0, sizeof(Block));
  entry->addParamAttr(0,
                      Attribute::getWithAlignment(context, Align::Of<Block>()));
  return entry;
}

static BasicBlock *addBlock(Function &function) {
  return BasicBlock::Create(function.getContext(), "", &function);
}

static Value *fieldOf(IRBuilder<> &builder, Value *base, size_t offset) {
  return builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), base, offset);
}

static SmallVector<Value *> loadArguments(IRBuilder<> &builder,
                                          Function &kernel,
                                          const CompiledKernel &code,
                                          Value *block) {
  Value *packed = builder.CreateLoad(
      builder.getPtrTy(), fieldOf(builder, block, offsetof(Block, arguments)));
  SmallVector<Value *> arguments;
  for (auto [parameter, place] : zip(kernel.args(), code.parameters)) {
    Value *address = fieldOf(builder, packed, place.offset);
    arguments.push_back(
        parameter.hasByValAttr()
            ? builder.CreateAddrSpaceCast(address, parameter.getType())
            : builder.CreateAlignedLoad(parameter.getType(), address,
                                        Align(1)));
  }
  arguments.push_back(block);
  return arguments;
}

static void callKernel(IRBuilder<> &builder, Function &kernel,
                       ArrayRef<Value *> arguments) {
  CallInst *call = builder.CreateCall(&kernel, arguments);
  call->setAttributes(kernel.getAttributes());
  keepLines(*call);
}

Function *buildBlockLoop(Function &kernel, const CompiledKernel &code) {
  Function *entry =
      createEntry(kernel, Type::getVoidTy(kernel.getContext()), {});
  IRBuilder<> builder(addBlock(*entry));
  Value *block = entry->getArg(0);
  SmallVector<Value *> arguments = loadArguments(builder, kernel, code, block);
  Value *sizes[3];
  for (size_t axis = 0; axis < 3; ++axis) {
    sizes[axis] = builder.CreateLoad(
        builder.getInt32Ty(),
        fieldOf(builder, block,
                offsetof(Block, size) + axis * sizeof(uint32_t)));
    builder.CreateAssumption(builder.CreateICmpULT(
        builder.CreateSub(sizes[axis], builder.getInt32(1)),
        builder.getInt32(code.maxThreads)));
  }

  PHINode *indices[3];
  for (size_t axis : {2, 1, 0}) {
    BasicBlock *before = builder.GetInsertBlock();
    builder.SetInsertPoint(builder.CreateBr(addBlock(*entry))->getSuccessor(0));
    indices[axis] = builder.CreatePHI(builder.getInt32Ty(), 2);
    indices[axis]->addIncoming(builder.getInt32(0), before);
  }
  append_range(arguments, indices);
  callKernel(builder, kernel, arguments);
  for (auto [index, size] : zip(indices, sizes)) {
    Value *next = builder.CreateAdd(index, builder.getInt32(1), "",
                                    /*HasNUW=*/true, /*HasNSW=*/true);
    index->addIncoming(next, builder.GetInsertBlock());
    BasicBlock *after = addBlock(*entry);
    builder.CreateCondBr(builder.CreateICmpULT(next, size), index->getParent(),
                         after);
    builder.SetInsertPoint(after);
  }
  builder.CreateRetVoid();
  return entry;
}

static Value *threadField(IRBuilder<> &builder, size_t offset) {
  Function *entry = builder.GetInsertBlock()->getParent();
  return fieldOf(builder, entry->getArg(threadParameterCount), offset);
}

static void storeStop(IRBuilder<> &builder, Stop stop) {
  builder.CreateStore(builder.getInt32(static_cast<uint32_t>(stop)),
                      threadField(builder, offsetof(Thread, stop)));
}

Function *buildCoroutine(Function &kernel, const CompiledKernel &code) {
  IRBuilder<> builder(kernel.getContext());
  Type *word = builder.getInt32Ty();
  Function *entry = createEntry(kernel, builder.getPtrTy(),
                                {word, word, word, builder.getPtrTy()});
  entry->setPresplitCoroutine();
  builder.SetInsertPoint(addBlock(*entry));
  BasicBlock *measure = addBlock(*entry);
  BasicBlock *body = addBlock(*entry);
  BasicBlock *end = addBlock(*entry);

  Value *null = ConstantPointerNull::get(builder.getPtrTy());
  Value *id = builder.CreateIntrinsic(Intrinsic::coro_id,
                                      {builder.getInt32(0), null, null, null});
  Value *memory = builder.CreateLoad(
      builder.getPtrTy(), threadField(builder, offsetof(Thread, frame)));
  builder.CreateCondBr(builder.CreateIsNull(memory), measure, body);

  builder.SetInsertPoint(measure);
  for (auto [query, offset] :
       {std::pair(Intrinsic::coro_size, offsetof(Thread, value)),
        std::pair(Intrinsic::coro_align, offsetof(Thread, result))})
    builder.CreateStore(
        builder.CreateIntrinsic(query, {builder.getInt64Ty()}, {}),
        threadField(builder, offset));
  builder.CreateRet(null);

  builder.SetInsertPoint(body);
  Value *frame = builder.CreateIntrinsic(Intrinsic::coro_begin, {id, memory});
  SmallVector<Value *> arguments =
      loadArguments(builder, kernel, code, entry->getArg(0));
  arguments.append({entry->getArg(1), entry->getArg(2), entry->getArg(3)});
  callKernel(builder, kernel, arguments);
  storeStop(builder, Stop::Done);
  builder.CreateBr(end);

  builder.SetInsertPoint(end);
  builder.CreateIntrinsic(
      Intrinsic::coro_end,
      {frame, builder.getFalse(), ConstantTokenNone::get(kernel.getContext())});
  // LLVM drops the stores to a frame that does not escape.
  builder.CreateRet(frame);
  return entry;
}

void finishCoroutine(Function &entry) {
  BasicBlock *end = nullptr;
  SmallVector<CallInst *> stops;
  for (Instruction &instruction : instructions(entry)) {
    auto *call = dyn_cast<CallInst>(&instruction);
    if (!call)
      continue;
    StringRef callee = call->getCalledOperand()->getName();
    if (callee == stopName || callee == spinName)
      stops.push_back(call);
    else if (call->getIntrinsicID() == Intrinsic::coro_end)
      end = call->getParent();
  }

  constexpr size_t fields[] = {offsetof(Thread, stop), offsetof(Thread, group),
                               offsetof(Thread, count), offsetof(Thread, clamp),
                               offsetof(Thread, value)};
  for (CallInst *stop : stops) {
    BasicBlock *before = stop->getParent();
    BasicBlock *after = before->splitBasicBlock(stop);
    before->getTerminator()->eraseFromParent();
    IRBuilder<> builder(before);
    if (stop->arg_empty())
      storeStop(builder, Stop::Spin);
    for (auto [operand, offset] : zip(stop->args(), fields))
      builder.CreateStore(operand, threadField(builder, offset));
    Value *why = builder.CreateIntrinsic(
        Intrinsic::coro_suspend,
        {ConstantTokenNone::get(entry.getContext()), builder.getFalse()});
    builder.CreateSwitch(why, end)->addCase(builder.getInt8(0), after);

    builder.SetInsertPoint(stop);
    if (!stop->use_empty())
      stop->replaceAllUsesWith(
          builder.CreateLoad(builder.getInt64Ty(),
                             threadField(builder, offsetof(Thread, result))));
    stop->eraseFromParent();
  }
}

} // namespace mgpu::backend::cpu::jit
