// What is left of NVIDIA's math library in a module: its inline PTX if it was
// linked in, and calls of it if not.

#include "Backend/Cpu/Jit/Calls.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MD5.h>
#include <llvm/Support/Regex.h>

#include <dlfcn.h>
#include <gnu/lib-names.h>

using namespace llvm;

namespace mgpu::backend::cpu::jit {

/// Those of several instructions are known by the digest of their text, less
/// white space. All but one are arithmetic on two words.
static Value *lowerSnippet(Builder &builder, CallInst &call, StringRef text) {
  SmallString<32> digest = MD5::hash(arrayRefFromStringRef(text)).digest();
  auto operand = [&](unsigned index) { return call.getArgOperand(index); };
  if (digest == "ea7796609e09a35a13058b925b053d71")
    return builder.CreateSelect(builder.CreateFCmpUEQ(operand(0), operand(1)),
                                operand(2), operand(3));
  if (!call.getType()->isStructTy() || call.arg_empty())
    return nullptr;

  Type *word = operand(0)->getType();
  unsigned bits = word->getScalarSizeInBits();
  auto wide = [&](unsigned index) {
    return builder.CreateZExt(operand(index), builder.getIntNTy(2 * bits));
  };
  auto twoWords = [&](unsigned low) {
    return builder.CreateOr(wide(low), builder.CreateShl(wide(low + 1), bits));
  };
  Value *result = nullptr;
  if (digest == "35c7e5684d98abb0062600ea09baa566")
    result = builder.CreateAdd(twoWords(0), twoWords(2));
  else if (digest == "73075b51f56a578067dc7c0df0f1f759")
    result = builder.CreateSub(twoWords(0), twoWords(2));
  else if (digest == "2ee98db23414447ad7b3c05e381e1ee8")
    result = builder.CreateMul(wide(0), wide(1));
  else if (digest == "cb46ad932cd6af6544c8a51c61252648" ||
           digest == "7baf01d61cdc92424c72b953c224027b")
    result = builder.CreateAdd(builder.CreateMul(wide(0), wide(1)), wide(2));
  else
    return nullptr;
  return builder.pair(
      call.getType(), builder.CreateTrunc(result, word),
      builder.CreateTrunc(builder.CreateLShr(result, bits), word));
}

Value *lowerLibdevicePtx(Builder &builder, CallInst &call, StringRef ptx) {
  std::string text;
  copy_if(ptx, std::back_inserter(text), [](char c) { return !isSpace(c); });
  static const Regex arithmetic(
      R"(^(sub\.r[nzmp](\.ftz)?\.f(32|64)\$0,\$1,\$2|(rcp|rsqrt)\.approx\.ftz\.f(32|64)\$0,\$1);$)");
  auto hasResultType = [&](const Use &operand) {
    return operand->getType() == call.getType();
  };
  if (call.arg_size() + 1 == count(text, '$') &&
      all_of(call.args(), hasResultType)) {
    if (arithmetic.match(text))
      return lowerMathIntrinsic(builder, call,
                                StringRef(text).split('$').first);
    if (text == "bfind.shiftamt.u32$0,$1;") {
      Value *bits = call.getArgOperand(0);
      return builder.CreateSelect(
          builder.CreateIsNull(bits), builder.getInt32(~0U),
          builder.CreateBinaryIntrinsic(Intrinsic::ctlz, bits,
                                        builder.getFalse()));
    }
  }
  return lowerSnippet(builder, call, text);
}

Value *lowerLibdeviceCall(Builder &builder, CallInst &call, StringRef name) {
  Type *type = call.getType();
  SmallVector<Value *> operands(call.args());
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
  if (name == "rsqrt" || name == "rsqrtf")
    return lowerMathIntrinsic(builder, call, "rsqrt");
  if (name == "fdividef")
    return lowerMathIntrinsic(builder, call, "div");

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
