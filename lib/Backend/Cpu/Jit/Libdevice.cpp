// Calls of NVIDIA's math library, where that was not linked in.

#include "Backend/Cpu/Jit/Calls.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

using namespace llvm;

namespace mgpu::backend::cpu::jit {

Value *lowerLibdeviceCall(Builder &builder, Operation op) {
  StringRef &name = op.name;
  Type *type = op.type;
  const ArrayRef<Value *> operands = op.operands;
  if (operands.empty())
    return nullptr;
  Value *a = operands.front();
  auto classify = [&](FPClassTest test) {
    return builder.CreateZExt(builder.createIsFPClass(a, test), type);
  };
  name.consume_front("fast_");
  if (name == "isnanf" || name == "isnand")
    return classify(fcNan);
  if (name == "isinff" || name == "isinfd")
    return classify(fcInf);
  if (name == "finitef" || name == "isfinited")
    return classify(fcFinite);
  if (name == "abs" || name == "llabs")
    return builder.CreateBinaryIntrinsic(Intrinsic::abs, a, builder.getFalse());
  if (name == "powi" || name == "powif")
    return builder.CreateIntrinsic(
        Intrinsic::powi, {type, operands.back()->getType()}, operands);
  constexpr std::pair<StringLiteral, StringLiteral> intrinsics[] = {
      {"rsqrt", "rsqrt"},
      {"rsqrtf", "rsqrt"},
      {"fdividef", "div"},
      {"mul24", "mul24.i"},
      {"umul24", "mul24.ui"}};
  for (const auto &[function, intrinsic] : intrinsics) {
    if (name != function)
      continue;
    name = intrinsic;
    return lowerIntrinsic(builder, op);
  }

  static void *libm = dlopen(LIBM_SO, RTLD_LAZY | RTLD_LOCAL);
  if (!dlsym(libm, name.str().c_str()))
    return nullptr;
  CallInst *same = builder.callExternal(name, type, operands);
  // A kernel has no errno to read.
  if (none_of(operands,
              [](Value *operand) { return operand->getType()->isPointerTy(); }))
    same->setDoesNotAccessMemory();
  return same;
}

} // namespace mgpu::backend::cpu::jit
