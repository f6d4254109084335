#include "Backend/Cpu/Elements.h"
#include "Backend/Cpu/Jit/Calls.h"

using namespace llvm;

namespace mgpu::backend::cpu::jit {

Value *lowerNarrowing(Builder &builder, const Operation &op) {
  // As in f2tf32, ff2f16x2 and e4m3x2.to.f16x2.
  auto [from, to] =
      op.name.contains(".to.") ? op.name.split(".to.") : op.name.split('2');
  to = to.split('.').first;
  const unsigned count = to.consume_back("x2") ? 2 : 1;
  if (!from.consume_back("x2"))
    from = from == StringRef("ff").take_front(count) ? "f32" : "";
  const std::optional<Element> source = elementNamed(from),
                               target = elementNamed(to == "h" ? "f16" : to);
  if (!source || !target || *target > Element::TF32 ||
      !(op.has("rn") || op.has("rna") || op.has("rz")))
    return nullptr;
  const Fit fit = op.has("rna")  ? Fit::NearestAway
                  : op.has("rz") ? Fit::TowardZero
                                 : Fit::Nearest;
  const uint64_t sourceBits = formatOf(*source).bits,
                 bits = formatOf(*target).bits;
  auto call = [&](StringRef name, Type *type, ArrayRef<Value *> arguments) {
    CallInst *made = builder.callExternal(name, type, arguments);
    made->setDoesNotAccessMemory();
    made->setDoesNotThrow();
    return made;
  };
  Value *all = builder.getInt32(0);
  for (unsigned i = 0; i < count; ++i) {
    // The first of two operands goes to the high half.
    Value *given = op.operands[source == Element::F32 ? count - 1 - i : 0];
    given = builder.CreateZExt(
        builder.CreateBitCast(
            given,
            builder.getIntNTy(given->getType()->getPrimitiveSizeInBits())),
        all->getType());
    Value *number = call(
        "mgpu.widen", builder.getDoubleTy(),
        {builder.CreateLShr(given, source == Element::F32 ? 0 : i * sourceBits),
         builder.getInt32(uint32_t(*source))});
    if (op.has("relu"))
      number =
          builder.CreateMaximum(number, ConstantFP::getZero(number->getType()));
    Value *narrow = call("mgpu.narrow", all->getType(),
                         {number, builder.getInt32(uint32_t(*target)),
                          builder.getInt32(uint32_t(fit)),
                          builder.getInt32(op.has("satfinite") || bits == 8)});
    all = builder.CreateOr(all, builder.CreateShl(narrow, i * bits));
  }
  return builder.CreateBitCast(
      builder.CreateTrunc(all, builder.getIntNTy(count * bits)), op.type);
}

} // namespace mgpu::backend::cpu::jit
